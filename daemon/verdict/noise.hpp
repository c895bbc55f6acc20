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

private:
  History& m_history;
  const RunFacts& m_run;
  std::optional<std::vector<History::HashList>> m_baselines;
};

}  // namespace redcause
