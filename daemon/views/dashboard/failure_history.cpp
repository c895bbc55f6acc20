#include "views/dashboard/failure_history.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "store/judgements.hpp"
#include "store/report_period.hpp"
#include "views/dashboard/results.hpp"
#include "views/failure_json.hpp"
#include "views/flakes.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr int runs_sampled = 500;
constexpr std::size_t runs_listed = 50;
constexpr std::size_t places_listed = 20;

json::array ranked(const std::map<std::string, int>& counts) {
  std::vector<std::pair<std::string, int>> order{counts.begin(), counts.end()};
  std::ranges::stable_sort(order, std::greater{}, [](const auto& one) { return one.second; });
  order.resize(std::min(order.size(), places_listed));
  json::array listed;
  for (const auto& [name, runs] : order) listed.push_back(json::object{{"name", name}, {"runs", runs}});
  return listed;
}

/// Against all runs of the job families that have shown it.
json::array weeks_json(Database& db, Hash identity, Time last, Time span) {
  const auto first_week = (last - span) / week;
  std::map<Time, std::int64_t> seen;
  std::set<Hash> families;
  auto rows = db.query("SELECT time, family FROM occurrences WHERE identity = ? AND time >= ? AND trusted", identity,
                       first_week * week);
  Hash family = 0;
  for (Time time = 0; rows.next(time, family);) {
    ++seen[time / week];
    families.insert(family);
  }
  std::map<Time, std::int64_t> runs;
  for (const auto each : families) {
    auto volumes = db.query("SELECT week, runs FROM volumes WHERE family = ? AND week BETWEEN ? AND ? AND runs > 0",
                            each, first_week, first_week + 2 * span / week);
    for (std::int64_t number = 0, count = 0; volumes.next(number, count);) runs[number] += count;
  }
  json::array weeks;
  for (const auto& [number, count] : runs) {
    weeks.push_back(json::object{{"week", rfc3339(number * week)}, {"seen", seen[number]}, {"runs", count}});
  }
  return weeks;
}

}  // namespace

json::object failure_history_json(Database& db, Hash identity, Time span) {
  std::int64_t count = 0;
  Time first = 0;
  Time last = 0;
  db.query(
        "SELECT count(*), min(time), coalesce(max(time) FILTER (WHERE time <= ?), min(time)) FROM occurrences"
        " WHERE identity = ?",
        latest_plausible_time(), identity)
      .next(count, first, last);
  if (count == 0) throw NotFound{"no stored run has a failure with this signature"};

  std::map<std::string, int> jobs;
  std::map<std::string, int> runners;
  json::array runs;
  std::optional<Failure> failure;
  auto rows = db.query("SELECT run, label FROM occurrences WHERE identity = ? AND time <= ? ORDER BY time DESC LIMIT ?",
                       identity, last, runs_sampled);
  RunKey key = 0;
  for (std::string_view label; rows.next(key, label);) {
    const auto run = load_run(db, key).value().run;
    ++jobs[run.job];
    if (!run.runner.empty()) ++runners[run.runner];
    if (!failure) failure = load_failure(db, key, identity);
    if (runs.size() == runs_listed) continue;
    auto summary = summary_json(db, key);
    summary["result"] = result_named(label);
    runs.push_back(std::move(summary));
  }

  auto object = failure_json(failure.value_or(Failure{}));
  object["seen"] = count;
  object["sampled"] = std::min<std::int64_t>(count, runs_sampled);
  object["first_seen"] = time_or_null(first);
  object["first_run"] =
      db.value<std::string>("SELECT run_id FROM occurrences WHERE identity = ? ORDER BY time", identity).value_or("");
  object["last_seen"] = time_or_null(last);
  object["jobs"] = ranked(jobs);
  object["runners"] = ranked(runners);
  object["days"] = days_json(db, identity, last, span);
  object["weeks"] = weeks_json(db, identity, last, span);
  object["runs"] = std::move(runs);
  return object;
}

}  // namespace redcause
