// The order in which a full store is pruned: always the oldest of the repository that has the most. So a busy
// repository cannot push a quiet one out. Each function looks at every run, so call it on a reading connection.
#pragma once

#include "store/logs.hpp"
#include "store/runs.hpp"

namespace redcause {

/// Repositories are compared by their number of runs. The last `kept` in the order are left out.
std::vector<RunKey> runs_in_pruning_order(Database& db, std::size_t kept);

/// Logs that have text and have stopped growing. Repositories are compared by the room that their text takes.
/// The last in the order are left out, as many as fit into `kept_bytes`.
std::vector<LogId> logs_in_pruning_order(Database& db, std::int64_t kept_bytes);

}  // namespace redcause
