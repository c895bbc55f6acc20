#include "views/flakes.hpp"

#include <algorithm>
#include <map>

#include "store/facts.hpp"
#include "store/judgements.hpp"
#include "store/report_period.hpp"
#include "views/failure_json.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

struct Flake {
  std::string repo;
  Hash identity = 0;
  std::int64_t runs = 0, recovered = 0, pulls = 0;
  Time seconds = 0, last = 0;
  RunKey last_run = 0;
};

void add_flakes(Database& db, const std::string& repo, Time span, std::vector<Flake>& to) {
  // SQLite takes a bare column from the row that holds the maximum.
  auto rows = db.query(
      "SELECT identity, sum(o.label != ''), sum(o.label = ''), count(DISTINCT nullif(o.pr, 0)),"
      " sum(iif(o.label != '', max(r.time - r.started, 0), 0)), max(o.time), o.run"
      " FROM judgements j CROSS JOIN occurrences o INDEXED BY occurrences_by_run ON o.run = j.run"
      " CROSS JOIN runs r ON r.key = o.run WHERE j.repo = ?1 AND o.label IN ('flaky', '')"
      " AND j.time BETWEEN ?2 AND ?3 GROUP BY identity",
      repo, end_of_reports(db, repo) - span, latest_plausible_time());
  for (Flake one{repo};
       rows.next(one.identity, one.runs, one.recovered, one.pulls, one.seconds, one.last, one.last_run);) {
    to.push_back(one);
  }
}

}  // namespace

boost::json::array days_json(Database& db, Hash identity, Time until, Time span) {
  std::map<Time, std::map<std::string, int, std::less<>>> counts;
  auto rows = db.query("SELECT time, label FROM occurrences WHERE identity = ? AND time BETWEEN ? AND ?", identity,
                       until - span, until);
  Time time = 0;
  for (std::string_view label; rows.next(time, label);) ++counts[time / day][std::string{result_named(label)}];
  boost::json::array days;
  for (const auto& [number, by_result] : counts) {
    boost::json::object object{{"day", rfc3339(number * day)}};
    for (const auto& [result, count] : by_result) object[result] = count;
    days.push_back(std::move(object));
  }
  return days;
}

boost::json::array flakes_json(Database& db, const std::string& repo, Time span, std::size_t limit, bool by_time) {
  std::vector<Flake> flakes;
  for (const auto& each : repo.empty() ? repositories(db) : std::vector{repo}) add_flakes(db, each, span, flakes);
  std::ranges::stable_sort(flakes, std::greater{}, [&](const Flake& one) {
    return std::tuple{by_time ? one.seconds : 0, one.runs, one.seconds, one.recovered};
  });
  flakes.resize(std::min(flakes.size(), limit));

  boost::json::array all;
  for (const auto& flake : flakes) {
    const auto failure = load_failure(db, flake.last_run, flake.identity).value_or(Failure{});
    all.push_back(boost::json::object{
        {"repo", flake.repo},
        {"signature", to_hex(failure.signature)},
        {"kind", name_of(failure.kind)},
        {"subject", or_null(failure.subject)},
        {"message", or_null(failure.message)},
        {"runs", flake.runs},
        {"minutes", flake.seconds / minute},
        {"prs", flake.pulls},
        {"recovered", flake.recovered},
        {"days", days_json(db, flake.identity, flake.last, span)},
        {"last_seen", time_or_null(flake.last)},
        {"last_run", db.value<std::string>("SELECT id FROM runs WHERE key = ?", flake.last_run).value_or("")}});
  }
  return all;
}

}  // namespace redcause
