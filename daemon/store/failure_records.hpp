// A failure's record across runs, for readers. Judging reads `StoredHistory`.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

struct ListedOccurrence {
  RunKey run = 0;
  Time time = 0;
  Hash family = 0;
  Trust trust = Trust::job;
  std::string label;  ///< Its verdict, or empty for a test that passed on a rerun inside its run.
};

struct OccurrenceTotals {
  std::int64_t count = 0;
  Time first = 0, last = 0;
  std::string first_run;
};

std::vector<ListedOccurrence> occurrences_between(Database& db, Hash identity, Time from, Time to);
/// The latest first.
std::vector<ListedOccurrence> latest_occurrences(Database& db, Hash identity, Time until, int limit);
OccurrenceTotals occurrence_totals(Database& db, Hash identity);
/// The verdict on this failure of the run, if it has one.
std::optional<Label> verdict_on(Database& db, RunKey run, Hash identity);
/// Whether this failure of the run was judged flaky.
bool was_flake(Database& db, RunKey run, Hash identity);
/// How many runs a family had in each week that had any. Weeks are numbered from 1970.
std::map<Time, std::int64_t> runs_by_week(Database& db, Hash family, Time first_week, Time last_week);

struct PlacedFailure {
  Hash identity = 0;
  Hash family = 0;
  Position position = 0;
  RunKey run = 0;
};

/// Trunk's failures in a stretch of commits, the latest first, until `visit` returns false.
void walk_trunk_failures(Database& db, Position first, Position last,
                         const std::function<bool(const PlacedFailure&)>& visit);
std::vector<RunKey> trunk_runs_with(Database& db, Hash identity, Position first, Position last);

}  // namespace redcause
