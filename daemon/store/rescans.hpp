// The work that `reclassify` has yet to do: new scans to store, and then runs to judge again.
#pragma once

#include "store/logs.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// A log as it was when it was read. Its id alone may have gone to another log since.
struct LogStamp {
  LogId id = 0;
  Hash stamp = 0;
};

inline LogStamp stamp_of(LogId log, const LogRow& row) {
  return {log, hash_of(row.stored_at, hash_of(row.bytes, log))};
}

/// The log's row, unless it is no longer the log that was read.
std::optional<LogRow> load_log_row(Database& db, LogStamp log);

/// A log's new scan, which nothing reads until it is stored as the log's own.
struct Rescan {
  LogStamp log;
  RunKey run = 0;
  Hash scanner = 0;
  bool hides_secrets = false;
  std::string scan;  ///< Packed, as is the digest.
  std::string digest;
};

/// Drops the scans that wait if other patterns made them. Returns true if any are kept.
bool keep_rescans_by(Database& db, Hash patterns);
void add_rescan(Database& db, const Rescan& rescan);
bool has_rescan(Database& db, LogStamp log);
/// Those of the first `limit` logs after this one.
std::vector<Rescan> rescans_after(Database& db, LogId log, int limit);
void delete_rescan(Database& db, LogId log);

void add_stale_runs(Database& db, const std::vector<RunKey>& runs);
std::vector<RunKey> without_stale_runs(Database& db, std::vector<RunKey> runs);
/// Removes and returns the first stale run after this one, or else the first of all.
std::optional<RunKey> take_stale_run(Database& db, RunKey after);

/// Call with true when the first new scan is stored, and with false after the last.
void set_storing_rescans(Database& db, bool storing);
/// Whether a reclassify has changed some verdicts or scans, and has others left. Nothing may act on verdicts meanwhile.
bool is_reclassifying(Database& db);

}  // namespace redcause
