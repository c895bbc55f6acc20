// The gaps that pruning leaves in history. Some excuses rest on what is absent, such as a pass at the base, so a gap
// could make one.
#pragma once

#include "store/runs.hpp"

namespace redcause {

/// Call when a run that was evidence has been pruned.
void extend_horizon(Database& db, const StoredRun& pruned);
/// Takes the touches of pruned facts. The runs that had read them are not judged again, but sealed.
void seal_readers(Database& db, Backlog& backlog);

/// Makes `unknown` of each excuse, and each blame, that a gap may have made.
void allow_for_gaps(Database& db, const StoredRun& stored, Verdict& verdict);

}  // namespace redcause
