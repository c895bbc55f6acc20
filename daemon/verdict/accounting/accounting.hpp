// Whether a run's excused failures are all that its log holds, and whether it got as far as a green run.
// docs/comparing.md explains the comparison.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/scan.hpp"
#include "verdict/tested_change.hpp"

namespace redcause {

struct Accounting {
  /// Alarming lines that no witness or green run printed. Each is a failure that nothing excuses.
  std::vector<Failure> leftovers;
  /// Why a failure may be missing from the list, as a clause that follows "because". Then no excuse holds.
  std::string missing;
  /// What did not run, as a sentence. Then the run is masked.
  std::string not_run;
  /// How else the log differs from its witness's, as a sentence. Then the excuse is only likely.
  std::string difference;
};

/// For a run whose `failures` are all excused. Its witnesses are the runs that their decisions give as evidence.
/// The scan has been through `keep_only_suspect_lines`, and its candidates may have been dropped.
Accounting account_for(History& history, const TestedChange& tested, const Scan& scan,
                       std::span<const JudgedFailure> failures);

}  // namespace redcause
