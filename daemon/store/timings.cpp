#include "store/timings.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "store/report_period.hpp"

namespace redcause {
namespace {

constexpr LogId logs_kept = 200'000;
constexpr Position commits_searched = 200;
constexpr int runs_per_shard = 7;
constexpr int max_runs = 60;

Timing timing_of(Database& db, const std::optional<LogRef>& log) {
  auto rows = db.query("SELECT timing FROM timings WHERE log = ?", log ? log->id : 0);
  std::string_view text;
  return rows.next(text) ? unpack<Timing>(text) : Timing{};
}

}  // namespace

std::string packed_timing(const Timing& timing) {
  return timing.spans.empty() && timing.paces.empty() ? "" : pack(timing);
}

void save_timing(Database& db, LogId log, std::string_view packed) {
  if (packed.empty()) return;
  db.run("REPLACE INTO timings VALUES (?, ?)", log, packed);
  if (log > logs_kept) db.run("DELETE FROM timings WHERE log <= ?", log - logs_kept);
}

void delete_timing(Database& db, LogId log) {
  db.run("DELETE FROM timings WHERE log = ?", log);
}

Timing load_timing(Database& db, const Run& run) {
  auto timing = timing_of(db, run.log);
  auto reported = timing_of(db, run.junit);
  if (reported.spans.empty()) return timing;
  std::erase_if(timing.spans, [](const Span& span) { return span.level != Level::step; });
  if (timing.spans.empty() && timing.paces.empty()) timing.total = reported.total;
  timing.floor = reported.floor;
  std::ranges::move(reported.spans, std::back_inserter(timing.spans));
  return timing;
}

std::vector<StoredRun> green_runs_before(Database& db, const StoredRun& stored) {
  const auto& facts = stored.facts;
  const auto last = facts.position - (facts.lane == Lane::trunk ? 1 : 0);
  const auto limit = std::min(runs_per_shard * std::max(facts.shards, 1), max_runs);
  auto keys = db.column<RunKey>(
      "SELECT key FROM runs INDEXED BY runs_by_position WHERE lane = 2 AND position BETWEEN ? AND ? AND family = ?"
      " AND trusted AND conclusion = 1 ORDER BY position DESC, id LIMIT ?",
      std::max<Position>(last - commits_searched, 1), last, facts.family, limit);
  if (keys.empty()) {
    for (const auto& run : green_runs(db, stored.run.repo, stored.run.job, facts.time - 1, runs_per_shard)) {
      keys.push_back(run.key);
    }
  }
  std::vector<StoredRun> runs;
  for (const auto key : keys) {
    if (auto run = load_run(db, key)) runs.push_back(std::move(*run));
  }
  return runs;
}

#define REDCAUSE_GREEN \
  "FROM runs INDEXED BY green_trunk_runs WHERE lane = 2 AND trusted AND conclusion = 1 AND repo = ?"

std::vector<std::string> trunk_jobs(Database& db, std::string_view repo) {
  std::vector<std::string> jobs;
  while (auto next =
             db.value<std::string>("SELECT job " REDCAUSE_GREEN " AND job > ? AND time <= ? ORDER BY job LIMIT 1", repo,
                                   jobs.empty() ? "" : jobs.back(), latest_plausible_time())) {
    jobs.push_back(std::move(*next));
  }
  return jobs;
}

Time first_green_run(Database& db, std::string_view repo, std::string_view job) {
  return db.value<Time>("SELECT time " REDCAUSE_GREEN " AND job = ? ORDER BY time LIMIT 1", repo, job).value_or(0);
}

std::vector<TimedRun> green_runs(Database& db, std::string_view repo, std::string_view job, Time until, int limit) {
  auto rows = db.query("SELECT key, time " REDCAUSE_GREEN " AND job = ? AND time <= ? ORDER BY time DESC, id LIMIT ?",
                       repo, job, std::min(until, latest_plausible_time()), limit);
  std::vector<TimedRun> runs;
  for (TimedRun run; rows.next(run.key, run.time);) runs.push_back(run);
  return runs;
}

}  // namespace redcause
