#pragma once

#include <vector>

#include "verdict/history.hpp"

namespace redcause {

/// All that is known of a run, but for its logs and its verdict.
struct StoredRun {
  RunFacts facts;
  bool in_history = false;  ///< Other runs' verdicts may rest on it. See `counts_in_history`.
  bool judged = false;
  std::vector<Run> reports;  ///< The best first.
  Run run;                   ///< The reports, merged.

  /// Who says that the run exists, even if only the job has reported its end so far.
  [[nodiscard]] Trust announced_by() const { return reports.front().source; }
};

}  // namespace redcause
