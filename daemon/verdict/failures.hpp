// Selects the failures of a run that are to be judged.
#pragma once

#include "model/scan.hpp"
#include "verdict/stored_run.hpp"

namespace redcause {

/// The failures of a run, given its scan. None if it did not fail.
std::vector<Failure> failures_of(const StoredRun& stored, const Scan& scan, History& history);
/// The same failures, as other runs' verdicts read them.
std::vector<FailureKey> failure_keys(const std::vector<Failure>& failures, std::string_view repo, const Scan& scan);

}  // namespace redcause
