#include "store/flake_lists.hpp"

#include "store/report_period.hpp"

namespace redcause {
namespace {

Moment latest_plausible_moment() {
  return moment_at(latest_plausible_time());
}

}  // namespace

std::vector<FlakeTotals> flake_totals(Database& db, std::string_view repo, Time since) {
  auto rows = db.query(
      "SELECT flake, sum(cost = 2), sum(cost = 1), sum(seconds) FROM flake_failures INDEXED BY flake_costs"
      " WHERE repo = ? AND cost AND moment BETWEEN ? AND ? GROUP BY flake",
      hash_of(repo), moment_at(since), latest_plausible_moment());
  std::vector<FlakeTotals> all;
  for (FlakeTotals one; rows.next(one.flake, one.runs, one.recovered, one.seconds);) all.push_back(one);
  return all;
}

std::vector<CostlyFailure> costly_failures(Database& db, Hash flake, Time since) {
  auto rows = db.query(
      "SELECT time, cost, seconds, pr FROM flake_failures WHERE flake = ? AND moment BETWEEN ? AND ? AND +cost", flake,
      moment_at(since), latest_plausible_moment());
  std::vector<CostlyFailure> all;
  for (CostlyFailure one; rows.next(one.time, one.cost, one.seconds, one.pr);) all.push_back(one);
  return all;
}

std::optional<LatestFlakeFailure> latest_flake_failure(Database& db, std::string_view repo, Hash flake) {
  for (const auto least : {FlakeCost::recovered, FlakeCost::none}) {
    auto rows = db.query(
        "SELECT run, run_id, time, identity, subject, file, test != 0 FROM flake_failures"
        " WHERE flake = ? AND moment <= ? AND +repo = ? AND +cost >= ? ORDER BY moment DESC",
        flake, latest_plausible_moment(), hash_of(repo), least);
    LatestFlakeFailure one;
    if (rows.next(one.run, one.run_id, one.time, one.identity, one.subject, one.file, one.is_test)) return one;
  }
  return std::nullopt;
}

Time first_flake_failure(Database& db, Hash flake) {
  return db.value<Time>("SELECT time FROM flake_failures WHERE flake = ? ORDER BY moment", flake).value_or(0);
}

std::vector<std::string> flaky_tests_like(Database& db, std::string_view repo, std::string_view text) {
  return db.column<std::string>(
      "SELECT DISTINCT subject FROM flake_failures WHERE +repo = ? AND test != 0 AND instr(lower(subject), lower(?))"
      " ORDER BY subject LIMIT 5",
      hash_of(repo), text);
}

Position position_passes_before(Database& db, Hash family, Time time, std::int64_t passes) {
  return db
      .value<Position>(
          "SELECT position FROM runs INDEXED BY green_runs_by_start WHERE family = ? AND evidence AND conclusion = 1"
          " AND started < ? AND position > 0 ORDER BY started DESC, position DESC LIMIT 1 OFFSET ?",
          family, time, passes)
      .value_or(0);
}

}  // namespace redcause
