#pragma once

#include <optional>

#include "verdict/history.hpp"

namespace redcause {

/// What a job prints when it passes, learnt from its green trunk runs nearest in time.
class Noise {
public:
  Noise(History& history, const RunFacts& run) : m_history{history}, m_run{run} {}

  /// Whether two or more of those runs, and a fifth of them, printed it.
  bool operator()(Hash printed);

  [[nodiscard]] bool ever_printed(Hash printed) { return times_printed(printed) > 0; }
  /// Whether any such run has a log or a report.
  [[nodiscard]] bool is_known() { return !baselines().empty(); }

private:
  const std::vector<History::HashList>& baselines();
  std::ptrdiff_t times_printed(Hash printed);

  History& m_history;
  const RunFacts& m_run;
  std::optional<std::vector<History::HashList>> m_baselines;
};

}  // namespace redcause
