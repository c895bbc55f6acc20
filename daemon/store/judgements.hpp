// Each run's verdict, with what it read to reach it.
#pragma once

#include "store/observations.hpp"

namespace redcause {

/// Hashes of what a verdict says. A revision is published when they differ, and not merely for more of the same
/// evidence.
struct Fingerprints {
  Hash before = 0;  ///< 0 for no verdict.
  Hash after = 0;
};

/// Replaces the run's judgement, and tells the backlog what that changes.
Fingerprints save_judgement(Database& db, Backlog& backlog, const StoredRun& run, Judgement& judgement,
                            const std::vector<Watch>& watches);
/// Also all that was derived from them. Every run must then be saved again.
void delete_all_judgements(Database& db);

bool has_judgement(Database& db, RunKey run);
std::optional<Verdict> load_verdict(Database& db, RunKey run);
/// One of the run's failures, or a test of it that passed on a rerun.
std::optional<Failure> load_failure(Database& db, RunKey run, Hash identity);

/// The identity of the failure that has this signature, exact, coarse or former.
Hash identity_named(Database& db, std::string_view repo, Hash name);

/// The failed runs that a ruling may apply to, whatever its expiry; the latest first.
std::vector<RunKey> runs_concerned(Database& db, const Ruling& ruling);

}  // namespace redcause
