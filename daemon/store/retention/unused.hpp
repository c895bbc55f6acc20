// Rows that nothing refers to any more. Finding them takes a look at every run, so a reading connection does that, and
// the writer then deletes them.
#pragma once

#include <stop_token>

#include "store/logs.hpp"

namespace redcause {

struct UnusedRows {
  std::vector<LogId> logs;
  std::vector<Hash> hash_lists, pattern_sets;
};

/// Of logs it takes only those up to `last_log`. Gives nothing if it is stopped.
UnusedRows find_unused_rows(Database& db, LogId last_log, const std::stop_token& stop);

/// Between these calls, the writing connection notes each hash list and pattern set that a new row uses.
void start_noting_reuse(Database& db);
void stop_noting_reuse(Database& db);
void delete_hash_list_unless_reused(Database& db, Hash list);
void delete_pattern_set_unless_reused(Database& db, Hash scanner);

}  // namespace redcause
