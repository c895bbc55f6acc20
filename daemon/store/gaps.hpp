// Records what pruning takes from history. verdict/gaps.hpp says what that means for a verdict.
#pragma once

#include "store/runs.hpp"
#include "verdict/gaps.hpp"

namespace redcause {

/// Call when a run that counted in history has been pruned. The horizon is the newest commit with a pruned run.
void extend_horizon(Database& db, const StoredRun& pruned);
/// Call after pruning, with the backlog that it filled. Those runs are not judged again: they keep their verdicts, and
/// `seal_of` each is recorded.
void seal_readers(Database& db, Backlog& backlog);

Gaps load_gaps(Database& db, const StoredRun& stored);

}  // namespace redcause
