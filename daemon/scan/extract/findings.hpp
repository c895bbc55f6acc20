#pragma once

#include <functional>
#include <list>
#include <map>
#include <unordered_set>
#include <vector>

#include "scan/extract/reading.hpp"
#include "scan/extract/trace.hpp"

namespace redcause {

/// The failure matches of one log so far, in bounded memory.
class Findings {
public:
  /// Several lines may name one failure, so this is a few times the limit on failures.
  static constexpr std::size_t max_causes = 3000;
  static constexpr std::ptrdiff_t max_symptoms_per_step = 200;

  struct Finding {
    Reading reading;
    int step = 0;
    bool was_uncertain = false;  ///< Only later lines could show its prefix to be a stream's.
    bool open = true;
    bool yielded = false;
    bool announced = false;
  };
  using Filter = std::function<bool(const Finding&)>;

  /// `on_closed` hears each finding once its body has been read.
  Findings(const Trace& trace, std::function<void(const Finding&)> on_closed);

  [[nodiscard]] bool has_room_for(const Pattern& pattern) const {
    return pattern.tier != Tier::cause || m_all.size() - m_weak.size() < max_causes;
  }
  /// Requires room.
  void add(Reading reading, int step);
  /// Passes the line to the findings that are still reading.
  void offer(const Line& line);
  void close_all();

  [[nodiscard]] bool any_open() const { return !m_open.empty(); }
  /// The pattern that owns the current line of this stream, if any.
  [[nodiscard]] const Pattern* owner(const SharedStream& stream) const;
  [[nodiscard]] LineNumber last_line() const { return m_all.empty() ? 0 : m_all.back().reading.line(); }

  /// Removes and returns those from line `since` on that the filter takes.
  std::vector<Finding> drop(LineNumber since, const Filter& filter, std::string_view why);

  /// Puts back the causes and failed tests among those dropped.
  void restore(std::vector<Finding> dropped);
  /// The last line of the step whose symptom had to make way for later ones, or 0.
  [[nodiscard]] LineNumber crowded_out(int step) const;

  [[nodiscard]] const std::list<Finding>& all() const { return m_all; }
  /// The failures that no earlier call returned.
  std::vector<Failure> announce();

private:
  using Iterator = std::list<Finding>::iterator;

  void close(Iterator place);
  Iterator erase(Iterator place);

  const Trace& m_trace;
  std::function<void(const Finding&)> m_on_closed;
  std::list<Finding> m_all;
  std::vector<Iterator> m_open;
  std::vector<Iterator> m_weak;  // Symptoms and wrappers, oldest first.
  std::map<int, LineNumber> m_crowded_out;
  std::unordered_set<Hash> m_announced;
  int m_symptoms_announced = 0;
};

}  // namespace redcause
