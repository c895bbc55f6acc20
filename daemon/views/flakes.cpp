#include "views/flakes.hpp"

#include <algorithm>
#include <map>

#include "store/facts.hpp"
#include "store/failure_records.hpp"
#include "store/judgements.hpp"
#include "store/report_period.hpp"
#include "store/run_lists.hpp"
#include "views/failure_json.hpp"
#include "views/window_json.hpp"

namespace redcause {
boost::json::array days_json(Database& db, Hash identity, Time until, Time span) {
  std::map<Time, std::map<std::string, int, std::less<>>> counts;
  for (const auto& seen : occurrences_between(db, identity, until - span, until))
    ++counts[seen.time / day][std::string{result_named(seen.label)}];
  boost::json::array days;
  for (const auto& [number, by_result] : counts) {
    boost::json::object object{{"day", rfc3339(number * day)}};
    for (const auto& [result, count] : by_result) object[result] = count;
    days.push_back(std::move(object));
  }
  return days;
}

boost::json::array flakes_json(Database& db, const std::string& repo, Time span, std::size_t limit, bool by_time) {
  std::vector<FlakeCounts> flakes;
  for (const auto& each : repo.empty() ? repositories(db) : std::vector{repo}) {
    std::ranges::move(flakes_since(db, each, end_of_reports(db, each) - span), std::back_inserter(flakes));
  }
  std::ranges::stable_sort(flakes, std::greater{}, [&](const FlakeCounts& one) {
    return std::tuple{by_time ? one.seconds : 0, one.runs, one.seconds, one.recovered};
  });
  flakes.resize(std::min(flakes.size(), limit));

  boost::json::array all;
  for (const auto& flake : flakes) {
    const auto failure = load_failure(db, flake.last_run, flake.identity).value_or(Failure{});
    all.push_back(boost::json::object{{"repo", flake.repo},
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
                                      {"last_run", run_id_of(db, flake.last_run)}});
  }
  return all;
}

}  // namespace redcause
