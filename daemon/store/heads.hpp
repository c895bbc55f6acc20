// Which head of a PR, and which attempt of a job, is the one that counts.
#pragma once

#include "store/runs.hpp"

namespace redcause {

/// Empty if nothing is known of the PR. A job's word never replaces a head that a trusted source gave.
std::string newest_head(Database& db, std::string_view repo, std::int64_t pr);

/// Each job's latest attempt on a PR's head, or on a trunk commit if `pr` is 0, in the order of the jobs' names. An
/// untrusted or skipped run never replaces a result. On a PR, neither does another job with the same name.
std::vector<RunKey> latest_attempts(Database& db, std::string_view repo, std::string_view sha, std::int64_t pr);

/// The same for a commit that is no PR's head, such as a merge queue's, whether or not it has landed.
std::vector<RunKey> latest_attempts_outside_pulls(Database& db, std::string_view repo, std::string_view sha);

/// Whether a later attempt or head has replaced the run. `newest` is its PR's newest head.
bool is_superseded(Database& db, const StoredRun& stored, std::string_view newest);

/// Whether no PR has lately run this family of jobs, even a PR with no failure.
bool is_always_skipped(Database& db, Hash family);

/// Counts the changes to a PR's runs and verdicts. 0 if there were none.
std::int64_t revision_of(Database& db, std::string_view repo, std::int64_t pr);
void raise_revision(Database& db, std::string_view repo, std::int64_t pr);

}  // namespace redcause
