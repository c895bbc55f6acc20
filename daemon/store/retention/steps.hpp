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

/// What the store's rows take, without its free pages.
std::int64_t used_bytes(Database& db);

// prune_logs.cpp

/// The text of logs up to `last` that have stopped growing, until `used_bytes` is down to `enough`. Their scans stay.
Step prune_text(Database& db, LogId after, LogId last, std::int64_t enough = 0);
/// Never the latest event, from which readers go on.
Step prune_stream(Database& db, std::int64_t last);
/// The newest log that, with the newer ones, takes more than `bytes`; or 0. It reads that much of the store.
LogId log_past_newest(Database& db, std::int64_t bytes);
/// What growing logs and a fleet's messages take, which pruning must leave alone.
std::int64_t unfinished_bytes(Database& db);

// prune_runs.cpp

/// Runs up to `last`, with their logs, until `used_bytes` is down to `enough`. No other verdict changes.
/// The runs on one commit go together, or the gate could see a PR's passes without its failure.
Step prune_runs(Database& db, RunKey after, RunKey last, std::int64_t enough = 0);
void forget_pull_if_empty(Database& db, std::string_view repo, std::int64_t pr);

// prune_facts.cpp: each takes only rows up to `last` that no stored run needs.

/// From the start of each chain, and never a branch's newest. Judging looks `reach` commits around a run.
Step prune_commits(Database& db, Position after, std::int64_t last, int reach);
Step prune_changes(Database& db, std::int64_t after, std::int64_t last);
Step prune_rulings(Database& db, std::int64_t after, std::int64_t last);

}  // namespace redcause
