#pragma once

#include <string_view>
#include <vector>

namespace redcause {

/// The last bytes of a stream. It is a ring, so that a short append to a followed log costs only its own length.
class RecentText {
public:
  explicit RecentText(std::size_t capacity) : m_capacity{capacity} {}

  void append(std::string_view text);
  [[nodiscard]] std::size_t size() const { return m_bytes.size(); }
  void copy_to(char* to) const;

private:
  std::size_t m_capacity;
  std::vector<char> m_bytes;
  std::size_t m_oldest = 0;
};

}  // namespace redcause
