// Stored logs, their scans and their digests.
#pragma once

#include <functional>

#include "base/time.hpp"
#include "model/scan.hpp"
#include "store/database.hpp"
#include "store/frames.hpp"

namespace redcause {

using LogId = std::int64_t;

/// A log made ready for the store, which takes work that the writing thread should not do.
struct ScannedLog {
  /// Takes the frames that are left in `text`.
  ScannedLog(Scan result, FrameWriter& text, Hash scanned_by);

  Hash content;
  std::int64_t bytes;
  LineNumber lines;
  Hash scanner;
  bool recovered;
  std::string scan;
  Digest digest;
  std::vector<Frame> frames;
  std::string timing;  ///< If empty, a log that is saved again keeps what it had.
};

/// A digest as the hashes under which its lists are stored; 0 is the empty list.
struct DigestKeys {
  Hash printed = 0, passed = 0, skipped = 0, listing = 0;
  bool recovered = false;  ///< The scan has tests that passed on a rerun.
};

struct LogRow {
  Time stored_at = 0;
  std::int64_t bytes = 0;  ///< Of its whole text, stored or not.
  Hash scanner = 0;        ///< Of the patterns and code that give its scan.
};

std::optional<LogRow> load_log_row(Database& db, LogId log);
/// How much of its text the store holds: none once it is pruned, and only the start of a very large one.
std::int64_t stored_bytes(Database& db, LogId log);
void set_scanner(Database& db, LogId log, Hash scanner);

LogId create_log(Database& db);
void add_frames(Database& db, LogId log, const std::vector<Frame>& frames);
/// Stores the frames and the scan, in a new log unless `log` is given.
LogId save_log(Database& db, const ScannedLog& scanned, LogId log = 0);
void delete_frames(Database& db, LogId log);
void delete_log(Database& db, LogId log);

/// Without its digest.
Scan load_scan(Database& db, LogId log);
Scan load_whole_scan(Database& db, LogId log);
/// Of several logs together.
DigestKeys load_digest_keys(Database& db, std::span<const LogId> logs);
std::vector<Hash> load_list(Database& db, Hash key);

/// Passes on the log's text in blocks of whole lines, with the number of the first, until `visit` returns false.
/// It starts with the block that holds line `from`.
void read_log(Database& db, LogId log, const std::function<bool(LineNumber, std::string_view)>& visit,
              LineNumber from = 1);

/// Of its whole text, stored or not.
LineNumber line_count(Database& db, LogId log);
/// What its frames take in the store.
std::size_t compressed_bytes(Database& db, LogId log);
/// Passes on the compressed frames whose index `is_wanted` accepts, with the number of each one's first line, until
/// `visit` returns false.
void for_each_frame(Database& db, LogId log, const std::function<bool(std::string_view grams)>& is_wanted,
                    const std::function<bool(LineNumber, std::string_view frame)>& visit);

}  // namespace redcause
