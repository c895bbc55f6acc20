// The steps of pruning. Each does a little, inside the writer's transaction, and says where to go on.
#pragma once

#include "store/logs.hpp"
#include "store/runs.hpp"

namespace redcause {

struct Step {
  std::int64_t after = 0;  ///< Where the next step starts.
  std::int64_t pruned = 0;
  bool done = false;
};

// prune_logs.cpp

/// The text of logs up to `last` that have stopped growing. Their scans stay.
Step prune_text(Database& db, LogId after, LogId last);
/// The text of these logs, from index `next` on, until the store is down to `target_bytes`.
Step prune_text(Database& db, std::span<const LogId> logs, std::int64_t next, std::int64_t target_bytes);
/// Never the latest event, from which readers go on.
Step prune_stream(Database& db, std::int64_t last);
/// What growing logs and half-received parcels take, which pruning must leave alone.
std::int64_t unfinished_bytes(Database& db);

// prune_runs.cpp

// Runs go with their logs, and no other verdict changes. The runs on one commit go together, with the newest of them.

Step prune_runs(Database& db, RunKey after, RunKey last);
/// These runs, from index `next` on, until the store is down to `target_bytes`.
Step prune_runs(Database& db, std::span<const RunKey> keys, std::int64_t next, std::int64_t target_bytes);
void forget_pull_if_empty(Database& db, std::string_view repo, std::int64_t pr);

// prune_facts.cpp: each takes only rows up to `last` that no stored run needs.

/// From the start of each chain, and never a branch's newest. Judging looks `reach` commits around a run.
Step prune_commits(Database& db, Position after, std::int64_t last, int reach);
Step prune_changes(Database& db, std::int64_t after, std::int64_t last);
Step prune_rulings(Database& db, std::int64_t after, std::int64_t last);

}  // namespace redcause
