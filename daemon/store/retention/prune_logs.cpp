#include "store/fleet/inbox.hpp"
#include "store/live_logs.hpp"
#include "store/retention/steps.hpp"
#include "store/space.hpp"
#include "store/stream.hpp"

namespace redcause {
namespace {

constexpr std::int64_t frames_per_step = 256;
constexpr std::int64_t events_per_step = 1000;

/// Deletes frames from the end, so that between steps the log looks like any other that was cut short. Returns whether
/// all of the text is gone.
bool delete_last_frames(Database& db, LogId log, std::int64_t& frames_left) {
  db.run("DELETE FROM frames WHERE rowid IN (SELECT rowid FROM frames WHERE log = ? ORDER BY first_line DESC LIMIT ?)",
         log, frames_left);
  frames_left -= std::max<std::int64_t>(db.changes(), 1);
  return stored_bytes(db, log) == 0;
}

}  // namespace

Step prune_text(Database& db, LogId after, LogId last) {
  const auto growing = growing_logs(db);
  Step step{after};
  for (auto left = frames_per_step; left > 0;) {
    const auto log = db.value<LogId>("SELECT min(log) FROM frames WHERE log > ?", step.after);
    step.done = !log || *log > last;
    if (step.done) break;
    if (!std::ranges::binary_search(growing, *log, {}, &GrowingLog::log)) {
      if (!delete_last_frames(db, *log, left)) break;
      ++step.pruned;
    }
    step.after = *log;
  }
  return step;
}

Step prune_text(Database& db, std::span<const LogId> logs, std::int64_t next, std::int64_t target_bytes) {
  Step step{next};
  for (auto left = frames_per_step; left > 0; ++step.after, ++step.pruned) {
    step.done = step.after == std::ssize(logs);
    if (step.done) break;
    const auto log = logs[static_cast<std::size_t>(step.after)];
    // A log that is partly gone is finished first.
    step.done =
        used_bytes(db) <= target_bytes && stored_bytes(db, log) == load_log_row(db, log).value_or(LogRow{}).bytes;
    if (step.done || !delete_last_frames(db, log, left)) break;
  }
  return step;
}

Step prune_stream(Database& db, std::int64_t last) {
  db.run("DELETE FROM stream WHERE id IN (SELECT id FROM stream WHERE id <= ? ORDER BY id LIMIT ?)",
         std::min(last, last_stream_id(db) - 1), events_per_step);
  return {.pruned = db.changes(), .done = db.changes() < events_per_step};
}

std::int64_t unfinished_bytes(Database& db) {
  auto bytes = stored_part_bytes(db);
  for (const auto& growing : growing_logs(db)) {
    bytes += db.value<std::int64_t>("SELECT total(length(grams) + length(data)) FROM frames WHERE log = ?", growing.log)
                 .value_or(0);
  }
  return bytes;
}

}  // namespace redcause
