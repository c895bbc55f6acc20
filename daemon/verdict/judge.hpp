#pragma once

#include "model/scan.hpp"
#include "verdict/flake_failure.hpp"
#include "verdict/settings.hpp"
#include "verdict/stored_run.hpp"

namespace redcause {

/// A run's verdict, and what its failures tell other runs.
struct Judgement {
  std::optional<Verdict> verdict;  ///< None for a run that did not fail.
  std::vector<Occurrence> occurrences;
  std::vector<TrunkFailure> trunk_failures;
  std::vector<NewFailure> new_failures;
  std::vector<FlakeObservation> flakes;
};

/// A pure function of its arguments and of what it reads from `history`. The run's marks are those of `failures`.
///
/// What a run tells others depends on no verdict, and never on itself. So judging again whatever read something that
/// changed comes to an end, and to the same end in any order.
Judgement judge(History& history, const JudgeSettings& settings, const StoredRun& stored, const Scan& scan,
                std::vector<Failure> failures);

/// All of a judgement but its verdict, which costs most.
Judgement observe(History& history, const JudgeSettings& settings, const StoredRun& stored, const Scan& scan,
                  const std::vector<Failure>& failures);

}  // namespace redcause
