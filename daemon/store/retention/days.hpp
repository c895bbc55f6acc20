// Ages, counted in the days on which a daemon ran. A jump of the clock adds only one day, so it cannot cause everything
// to be pruned.
#pragma once

#include "base/time.hpp"
#include "store/database.hpp"

namespace redcause {

/// The highest row of each table at some moment. Rows up to these were stored before it.
struct Cutoff {
  std::int64_t logs = 0, runs = 0, commits = 0, changes = 0, rulings = 0, stream = 0;
};

/// Starts a new day unless `time` lies in the latest, and says whether it did. Keeps enough to tell ages of `kept`
/// days.
bool count_day(Database& db, Time time, int kept);

Cutoff older_than(Database& db, int days);
/// The start of the day on which a run was stored.
Cutoff older_than_run(Database& db, std::int64_t run);

/// Call in each transaction that deletes rows. SQLite gives out a table's highest keys again, and a new row must not
/// pass for an old one.
void lower_cutoffs(Database& db);

}  // namespace redcause
