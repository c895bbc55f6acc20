#include "views/dashboard/failure_history.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "store/failure_records.hpp"
#include "store/judgements.hpp"
#include "store/quality.hpp"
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

/// The failure's count in each week, beside the runs of the job families that have had it. A test runs in only one
/// shard, so for a test the runs are divided by the number of shards.
json::array weeks_json(Database& db, Hash identity, bool is_test, Time last, Time span) {
  const auto first_week = (last - span) / week;
  std::map<Time, std::int64_t> seen;
  std::map<Hash, RunKey> families;
  for (const auto& one : occurrences_between(db, identity, first_week * week, INT64_MAX)) {
    if (!is_trusted(one.trust)) continue;
    ++seen[one.time / week];
    families[one.family] = one.run;
  }
  std::map<Time, std::int64_t> runs;
  for (const auto& [each, run] : families) {
    const auto shards = is_test ? shards_beside(db, run) : 1;
    for (const auto& [number, count] : runs_by_week(db, each, first_week, first_week + 2 * span / week))
      runs[number] += (count + shards - 1) / shards;
  }
  json::array weeks;
  for (const auto& [number, count] : runs) {
    weeks.push_back(json::object{{"week", rfc3339(number * week)}, {"seen", seen[number]}, {"runs", count}});
  }
  return weeks;
}

}  // namespace

json::object failure_history_json(Database& db, Hash identity, Time span) {
  const auto [count, first, last, first_run] = occurrence_totals(db, identity);
  if (count == 0) throw NotFound{"no stored run has a failure with this signature"};

  std::map<std::string, int> jobs;
  std::map<std::string, int> runners;
  json::array runs;
  std::optional<Failure> failure;
  for (const auto& seen : latest_occurrences(db, identity, last, runs_sampled)) {
    const auto key = seen.run;
    const auto run = load_run(db, key).value().run;
    ++jobs[run.job];
    if (!run.runner.empty()) ++runners[run.runner];
    if (!failure) failure = load_failure(db, key, identity);
    if (runs.size() == runs_listed) continue;
    auto summary = summary_json(db, key);
    summary["result"] = result_named(seen.label);
    summary.erase("proven");
    runs.push_back(std::move(summary));
  }

  auto object = failure_json(failure.value_or(Failure{}));
  object["seen"] = count;
  object["sampled"] = std::min<std::int64_t>(count, runs_sampled);
  object["first_seen"] = time_or_null(first);
  object["first_run"] = first_run;
  object["last_seen"] = time_or_null(last);
  object["jobs"] = ranked(jobs);
  object["runners"] = ranked(runners);
  object["days"] = days_json(db, identity, last, span);
  object["weeks"] = weeks_json(db, identity, failure && failure->kind == Kind::test, last, span);
  object["runs"] = std::move(runs);
  return object;
}

}  // namespace redcause
