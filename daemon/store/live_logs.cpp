#include "store/live_logs.hpp"

namespace redcause {
namespace {

std::vector<NamedLiveLog> read_live_logs(Rows rows) {
  std::vector<NamedLiveLog> logs;
  for (NamedLiveLog one; rows.next(one.name, one.row.log, one.row.checkpoint);) logs.push_back(one);
  return logs;
}

}  // namespace

std::vector<GrowingLog> growing_logs(Database& db) {
  std::vector<GrowingLog> logs;
  auto rows = db.query("SELECT name, log FROM live_logs WHERE log != 0 ORDER BY log");
  for (GrowingLog one; rows.next(one.name, one.log);) logs.push_back(one);
  return logs;
}

std::vector<NamedLiveLog> live_logs_up_to(Database& db, LogId last) {
  return read_live_logs(db.query("SELECT name, log, checkpoint FROM live_logs WHERE log <= ?", last));
}

std::vector<NamedLiveLog> old_upload_receipts(Database& db, int kept) {
  return read_live_logs(
      db.query("SELECT name, log, checkpoint FROM live_logs WHERE log = 0 AND name GLOB 'upload:*'"
               " ORDER BY rowid DESC LIMIT -1 OFFSET ?",
               kept));
}

LiveLogRow load_live_log(Database& db, std::string_view name) {
  LiveLogRow row;
  db.query("SELECT log, checkpoint FROM live_logs WHERE name = ?", name).next(row.log, row.checkpoint);
  return row;
}

std::vector<std::string> live_log_names(Database& db, const std::string& prefix) {
  return db.column<std::string>("SELECT name FROM live_logs WHERE name >= ? AND name < ?", prefix, prefix + '\xFF');
}

void extend_live_log(Database& db, std::string_view name, Hash run, const std::vector<Frame>& frames,
                     std::string_view checkpoint) {
  auto log = db.value<LogId>("SELECT log FROM live_logs WHERE name = ?", name).value_or(0);
  if (log == 0) log = create_log(db);
  add_frames(db, log, frames);
  db.run(
      "INSERT INTO live_logs (name, log, run, checkpoint) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET log = ?2, "
      "run = ?3, checkpoint = ?4",
      name, log, run, checkpoint);
}

void note_lost_text(Database& db, std::string_view name, std::string_view why) {
  db.run("UPDATE logs SET scan = json_object('cut', ?) WHERE id = (SELECT log FROM live_logs WHERE name = ?)", why,
         name);
}

LogId end_live_log(Database& db, std::string_view name, std::string_view checkpoint) {
  const auto log = db.value<LogId>("DELETE FROM live_logs WHERE name = ? RETURNING log", name).value_or(0);
  if (!checkpoint.empty())
    db.run("INSERT INTO live_logs (name, log, run, checkpoint) VALUES (?, 0, 0, ?)", name, checkpoint);
  return log;
}

std::optional<LogId> growing_log_of(Database& db, Hash run) {
  return db.value<LogId>("SELECT log FROM live_logs WHERE run = ? AND log != 0", run);
}

void set_unfinished_line(Database& db, std::string_view name, std::string_view line) {
  db.run("UPDATE live_logs SET unfinished = ?2 WHERE name = ?1 AND unfinished != ?2", name, line);
}

std::string unfinished_line_of(Database& db, Hash run) {
  return db.value<std::string>("SELECT unfinished FROM live_logs WHERE run = ? AND log != 0", run).value_or("");
}

}  // namespace redcause
