// How verdicts have turned out, for the dashboard.
#pragma once

#include "store/failure_records.hpp"

namespace redcause {

/// How many failed runs of one day were alike.
struct DayTally {
  Time day = 0;       ///< Numbered from 1970.
  std::string first;  ///< The verdict that they had at first.
  std::string label;
  bool opaque = false;
  bool overruled = false;
  std::int64_t runs = 0;
};

/// A failure that was excused on a PR, and that began on trunk near the commit which landed the PR.
struct ExcusedLanding {
  PlacedFailure on_trunk;
  Position fixed_by = 0;  ///< If the first failure on trunk was also the last.
  Position landed = 0;
  std::string sha;
  std::int64_t pr = 0;
  std::string pull_run;
};

std::vector<DayTally> tallies_since(Database& db, std::string_view repo, Time first_day);
/// Empty if the run has no verdict.
std::string first_verdict_of(Database& db, RunKey run);
/// Whether a ruling has given the run a verdict other than its first.
bool was_changed_by_ruling(Database& db, RunKey run);
/// How many jobs shared the tests of the run's family on its commit. At least 1.
std::int64_t shards_beside(Database& db, RunKey run);
/// The failures that open a window which has this commit among its suspects.
std::vector<PlacedFailure> openings_suspecting(Database& db, Position position);
/// The latest first.
std::vector<ExcusedLanding> excused_landings(Database& db, std::string_view repo, Time since);

}  // namespace redcause
