#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>

namespace redcause {

/// Deals out something scarce so that nobody can take it all: one holder gets no more than is then left for the
/// others, or else a 64th. For one thread.
class Shares {
public:
  /// A part of one holder's share, which it gives back at its end.
  class Part {
  public:
    Part(Shares& shares, std::string holder) : m_shares{shares}, m_holder{std::move(holder)} {}
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part() {
      m_shares.m_free += m_size;
      auto& held = m_shares.m_held[m_holder];
      held -= m_size;
      if (held == 0) m_shares.m_held.erase(m_holder);
    }

    /// Returns false, and stays as it is, if there is no room.
    [[nodiscard]] bool grow_to(std::size_t size) {
      if (size <= m_size) return true;
      const auto more = size - m_size;
      auto& free = m_shares.m_free;
      auto& held = m_shares.m_held[m_holder];
      if (more > free || held + more > std::max(free - more, m_shares.m_least)) return false;
      free -= more;
      held += more;
      m_size = size;
      return true;
    }

  private:
    Shares& m_shares;
    std::string m_holder;
    std::size_t m_size = 0;
  };

  explicit Shares(std::size_t total) : m_free{total}, m_least{total / 64} {}

private:
  std::size_t m_free;
  std::size_t m_least;
  std::map<std::string, std::size_t> m_held;
};

}  // namespace redcause
