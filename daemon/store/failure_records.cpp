#include "store/failure_records.hpp"

#include "base/enums.hpp"
#include "store/report_period.hpp"

namespace redcause {
namespace {

std::vector<ListedOccurrence> read_listed(Rows rows) {
  std::vector<ListedOccurrence> all;
  for (ListedOccurrence one; rows.next(one.run, one.time, one.family, one.trust, one.label);) all.push_back(one);
  return all;
}

}  // namespace

std::vector<ListedOccurrence> occurrences_between(Database& db, Hash identity, Time from, Time to) {
  return read_listed(
      db.query("SELECT run, time, family, trusted, label FROM occurrences WHERE identity = ? AND time BETWEEN ? AND ?",
               identity, from, to));
}

std::vector<ListedOccurrence> latest_occurrences(Database& db, Hash identity, Time until, int limit) {
  return read_listed(
      db.query("SELECT run, time, family, trusted, label FROM occurrences WHERE identity = ? AND time <= ?"
               " ORDER BY time DESC LIMIT ?",
               identity, until, limit));
}

OccurrenceTotals occurrence_totals(Database& db, Hash identity) {
  OccurrenceTotals totals;
  db.query(
        "SELECT count(*), min(time), coalesce(max(time) FILTER (WHERE time <= ?), min(time)) FROM occurrences"
        " WHERE identity = ?",
        latest_plausible_time(), identity)
      .next(totals.count, totals.first, totals.last);
  db.query("SELECT run_id FROM occurrences WHERE identity = ? ORDER BY time", identity).next(totals.first_run);
  return totals;
}

std::optional<Label> verdict_on(Database& db, RunKey run, Hash identity) {
  const auto label = db.value<std::string>(
      "SELECT label FROM occurrences INDEXED BY occurrences_by_run WHERE run = ? AND identity = ?", run, identity);
  return enum_named<Label>(label.value_or(""));
}

bool was_flake(Database& db, RunKey run, Hash identity) {
  return verdict_on(db, run, identity) == Label::flaky;
}

std::map<Time, std::int64_t> runs_by_week(Database& db, Hash family, Time first_week, Time last_week) {
  auto rows = db.query("SELECT week, runs FROM volumes WHERE family = ? AND week BETWEEN ? AND ? AND runs > 0", family,
                       first_week, last_week);
  std::map<Time, std::int64_t> runs;
  for (std::int64_t number = 0, count = 0; rows.next(number, count);) runs[number] = count;
  return runs;
}

void walk_trunk_failures(Database& db, Position first, Position last,
                         const std::function<bool(const PlacedFailure&)>& visit) {
  auto rows = db.query(
      "SELECT identity, family, position, run FROM trunk_failures INDEXED BY trunk_failures_in_order"
      " WHERE position BETWEEN ? AND ? ORDER BY position DESC",
      first, last);
  for (PlacedFailure one; rows.next(one.identity, one.family, one.position, one.run);) {
    if (!visit(one)) return;
  }
}

std::vector<RunKey> trunk_runs_with(Database& db, Hash identity, Position first, Position last) {
  return db.column<RunKey>(
      "SELECT run FROM trunk_failures INDEXED BY trunk_failures_by_position"
      " WHERE identity = ? AND position BETWEEN ? AND ?",
      identity, first, last);
}

}  // namespace redcause
