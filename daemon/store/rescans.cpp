#include "store/rescans.hpp"

#include "store/open.hpp"

namespace redcause {

std::optional<LogRow> load_log_row(Database& db, LogStamp log) {
  const auto row = load_log_row(db, log.id);
  return row && stamp_of(log.id, *row).stamp == log.stamp ? row : std::nullopt;
}

bool keep_rescans_by(Database& db, Hash patterns) {
  if (read_meta(db, "rescans_by") != patterns) db.run("DELETE FROM rescans");
  write_meta(db, "rescans_by", patterns);
  return db.value<int>("SELECT 1 FROM rescans").has_value();
}

void add_rescan(Database& db, const Rescan& rescan) {
  db.run("REPLACE INTO rescans VALUES (?, ?, ?, ?, ?, ?, ?)", rescan.log.id, rescan.log.stamp, rescan.run,
         rescan.scanner, rescan.hides_secrets, rescan.scan, rescan.digest);
}

bool has_rescan(Database& db, LogStamp log) {
  return db.value<Hash>("SELECT stamp FROM rescans WHERE log = ?", log.id) == log.stamp;
}

std::vector<Rescan> rescans_after(Database& db, LogId log, int limit) {
  auto rows = db.query(
      "SELECT log, stamp, run, scanner, hides_secrets, scan, digest FROM rescans WHERE log > ? ORDER BY log LIMIT ?",
      log, limit);
  std::vector<Rescan> all;
  for (Rescan one;
       rows.next(one.log.id, one.log.stamp, one.run, one.scanner, one.hides_secrets, one.scan, one.digest);) {
    all.push_back(one);
  }
  return all;
}

void delete_rescan(Database& db, LogId log) {
  db.run("DELETE FROM rescans WHERE log = ?", log);
}

void add_stale_runs(Database& db, const std::vector<RunKey>& runs) {
  for (const auto run : runs) db.run("INSERT OR IGNORE INTO stale_runs VALUES (?)", run);
}

std::vector<RunKey> without_stale_runs(Database& db, std::vector<RunKey> runs) {
  if (runs.empty() || !db.value<int>("SELECT 1 FROM stale_runs")) return runs;
  std::erase_if(runs,
                [&](RunKey run) { return db.value<int>("SELECT 1 FROM stale_runs WHERE run = ?", run).has_value(); });
  return runs;
}

std::optional<RunKey> take_stale_run(Database& db, RunKey after) {
  const auto run = db.value<RunKey>(
      "SELECT coalesce((SELECT min(run) FROM stale_runs WHERE run > ?), (SELECT min(run) FROM stale_runs))", after);
  if (run) db.run("DELETE FROM stale_runs WHERE run = ?", *run);
  return run;
}

void set_storing_rescans(Database& db, bool storing) {
  write_meta(db, "storing_rescans", storing ? 1 : 0);
}

bool is_reclassifying(Database& db) {
  return read_meta(db, "storing_rescans") != 0 || db.value<int>("SELECT 1 FROM stale_runs");
}

}  // namespace redcause
