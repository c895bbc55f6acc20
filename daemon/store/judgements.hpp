#pragma once

#include "store/runs.hpp"
#include "verdict/judge.hpp"

namespace redcause {

#define REDCAUSE_OCCURRENCE \
  "identity, run, run_id, time, lane, pr, sha, family, position, stack, author, patch, trusted, close, chance, broke"
#define REDCAUSE_TRUNK_FAILURE "identity, family, position, run_id, opens, last_good, fixed_by"

/// Each reads all rows of a query for the columns above.
std::vector<Occurrence> read_occurrences(Rows rows);
std::vector<TrunkFailure> read_trunk_failures(Rows rows);

/// Hashes of what a verdict says. A revision is published when they differ, and not merely for more of the same
/// evidence.
struct Fingerprints {
  Hash before = 0;  ///< 0 for no verdict.
  Hash after = 0;
  bool held = false;  ///< Readers do not see the new judgement yet.
};

/// Replaces only what the run tells other runs. It sorts the judgement's lists.
void save_observations(Database& db, Backlog& backlog, RunKey run, Judgement& judgement);

/// Replaces the run's judgement, and tells the backlog what that changes. While `holding`, a change is kept from
/// readers. Otherwise a run that is held stays so only if its fingerprint does, and no excuse that is shown has to go.
Fingerprints save_judgement(Database& db, Backlog& backlog, const StoredRun& run, Judgement& judgement,
                            const std::vector<Watch>& watches, bool holding = false);

std::optional<Verdict> load_verdict(Database& db, RunKey run);
/// One of the run's failures, or a test of it that passed on a rerun.
std::optional<Failure> load_failure(Database& db, RunKey run, Hash identity);

/// The failed runs that a ruling may apply to, whatever its expiry; the latest first.
std::vector<RunKey> runs_concerned(Database& db, const Ruling& ruling);

}  // namespace redcause
