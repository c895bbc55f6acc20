#include "store/retention/steps.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

constexpr std::int64_t frames_per_step = 256;
constexpr std::int64_t events_per_step = 1000;

}  // namespace

std::int64_t used_bytes(Database& db) {
  const auto pragma = [&](std::string_view sql) { return db.value<std::int64_t>(sql).value_or(0); };
  return (pragma("PRAGMA page_count") - pragma("PRAGMA freelist_count")) * pragma("PRAGMA page_size");
}

Step prune_text(Database& db, LogId after, LogId last, std::int64_t enough) {
  auto growing = db.column<LogId>("SELECT log FROM live_logs WHERE log != 0");
  std::ranges::sort(growing);
  Step step{after};
  for (auto left = frames_per_step; left > 0;) {
    const auto log = db.value<LogId>("SELECT min(log) FROM frames WHERE log > ?", step.after);
    const auto is_whole = [&] { return stored_bytes(db, *log) == load_log_row(db, *log).value_or(LogRow{}).bytes; };
    step.done = !log || *log > last || (used_bytes(db) <= enough && is_whole());
    if (step.done) break;
    if (!std::ranges::binary_search(growing, *log)) {
      // A large log goes from its end, so that what is left of it between steps is a start, like any cut log's.
      db.run(
          "DELETE FROM frames WHERE rowid IN (SELECT rowid FROM frames WHERE log = ? ORDER BY first_line DESC LIMIT ?)",
          *log, left);
      left -= db.changes();
      if (db.value<int>("SELECT 1 FROM frames WHERE log = ?", *log)) break;
      ++step.pruned;
    }
    step.after = *log;
  }
  return step;
}

Step prune_stream(Database& db, std::int64_t last) {
  db.run("DELETE FROM stream WHERE id IN (SELECT id FROM stream WHERE id <= ? ORDER BY id LIMIT ?)",
         std::min(last, last_stream_id(db) - 1), events_per_step);
  return {.pruned = db.changes(), .done = db.changes() < events_per_step};
}

LogId log_past_newest(Database& db, std::int64_t bytes) {
  auto rows = db.query("SELECT log, length(grams) + length(data) FROM frames ORDER BY log DESC");
  LogId log = 0;
  for (std::int64_t size = 0; rows.next(log, size);) {
    bytes -= size;
    if (bytes < 0) return log;
  }
  return 0;
}

std::int64_t unfinished_bytes(Database& db) {
  return db
      .value<std::int64_t>(
          "SELECT total(length(grams) + length(data)) + (SELECT total(length(parcel)) FROM outbox)"
          " + (SELECT total(length(data)) FROM inbox_parts)"
          " FROM frames WHERE log IN (SELECT log FROM live_logs WHERE log != 0)")
      .value_or(0);
}

}  // namespace redcause
