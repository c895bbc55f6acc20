#include "store/quality.hpp"

#include "store/report_period.hpp"

namespace redcause {

std::vector<DayTally> tallies_since(Database& db, std::string_view repo, Time first_day) {
  auto rows = db.query(
      "SELECT day, first, label, opaque, overruled, runs FROM tallies WHERE repo = ? AND day BETWEEN ? AND ?"
      " AND runs > 0",
      repo, first_day, latest_plausible_time() / day);
  std::vector<DayTally> all;
  for (DayTally one; rows.next(one.day, one.first, one.label, one.opaque, one.overruled, one.runs);) all.push_back(one);
  return all;
}

std::string first_verdict_of(Database& db, RunKey run) {
  return db.value<std::string>("SELECT first FROM outcomes WHERE run = ?", run).value_or("");
}

bool was_changed_by_ruling(Database& db, RunKey run) {
  return db.value<bool>("SELECT overruled AND first != label FROM outcomes WHERE run = ?", run).value_or(false);
}

std::int64_t shards_beside(Database& db, RunKey run) {
  return db
      .value<std::int64_t>(
          "SELECT max(1, r.shards, (SELECT count(DISTINCT job) FROM runs WHERE head = r.head AND family = r.family))"
          " FROM runs r WHERE r.key = ?",
          run)
      .value_or(1);
}

std::vector<PlacedFailure> openings_suspecting(Database& db, Position position) {
  auto rows = db.query(
      "SELECT identity, family, position, run FROM trunk_failures INDEXED BY window_starts_in_order WHERE opens"
      " AND position BETWEEN ?1 AND ?1 + 50 AND (position = ?1 OR last_good BETWEEN 1 AND ?1 - 1) ORDER BY position",
      position);
  std::vector<PlacedFailure> all;
  for (PlacedFailure one; rows.next(one.identity, one.family, one.position, one.run);) all.push_back(one);
  return all;
}

std::vector<ExcusedLanding> excused_landings(Database& db, std::string_view repo, Time since) {
  auto rows = db.query(
      "SELECT f.identity, f.family, f.position, f.run, f.fixed_by, c.position, c.sha, c.pr, o.run_id"
      " FROM trunks t CROSS JOIN commits seen INDEXED BY commits_by_time ON (seen.repo, seen.branch) = (t.repo, "
      "t.branch)"
      " CROSS JOIN trunk_failures f INDEXED BY window_starts_in_order ON f.position = seen.position AND f.opens"
      " CROSS JOIN commits c INDEXED BY commits_by_position"
      "  ON c.position BETWEEN max(f.last_good + 1, f.position - 50) AND f.position"
      " CROSS JOIN judgements j INDEXED BY verdicts_by_pr"
      "  ON (j.repo, j.pr) = (c.repo, c.pr) AND j.label != '' AND j.pr != 0"
      " CROSS JOIN occurrences o ON (o.identity, o.time, o.run_id) = (f.identity, j.time, j.id)"
      " CROSS JOIN outcomes ON outcomes.run = j.run"
      " WHERE t.repo = ? AND seen.time >= ? AND f.last_good != 0 AND j.time <= c.time AND o.label != ''"
      " AND (o.label IN ('upstream', 'flaky') OR first IN ('upstream', 'flaky')) ORDER BY seen.time DESC",
      repo, since);
  std::vector<ExcusedLanding> all;
  ExcusedLanding one;
  auto& [identity, family, position, run] = one.on_trunk;
  while (rows.next(identity, family, position, run, one.fixed_by, one.landed, one.sha, one.pr, one.pull_run))
    all.push_back(one);
  return all;
}

}  // namespace redcause
