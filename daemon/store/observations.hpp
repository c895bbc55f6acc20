// What a run's failures tell other runs: occurrences, failures on trunk, and how new ones turned out.
#pragma once

#include "store/runs.hpp"
#include "verdict/judge.hpp"

namespace redcause {

#define REDCAUSE_OCCURRENCE                                                                                      \
  "identity, run, run_id, time, lane, pr, sha, family, position, stack, author, patch, trusted, close, course, " \
  "details"
#define REDCAUSE_TRUNK_FAILURE "identity, family, position, run_id, opens, last_good, fixed_by"

/// Each reads all rows of a query for the columns above.
std::vector<Occurrence> read_occurrences(Rows rows);
std::vector<TrunkFailure> read_trunk_failures(Rows rows);

/// Replaces the run's, and tells the backlog what that changes. It sorts the judgement's lists.
void save_observations(Database& db, Backlog& backlog, const StoredRun& stored, Judgement& judgement);
/// Notes each failure's verdict on its occurrence, for readers.
void label_occurrences(Database& db, const StoredRun& run, const Verdict& verdict);

}  // namespace redcause
