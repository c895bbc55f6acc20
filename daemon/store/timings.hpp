// The durations that are kept with logs, and the trunk runs to compare them with.
#pragma once

#include "model/timing.hpp"
#include "store/logs.hpp"
#include "store/runs.hpp"

namespace redcause {

/// The form that `save_timing` takes; empty if there is nothing to keep.
std::string packed_timing(const Timing& timing);
/// Only the latest 200,000 logs keep theirs.
void save_timing(Database& db, LogId log, std::string_view packed);
void delete_timing(Database& db, LogId log);

/// From the run's log, with its JUnit reports' suites, classes and tests in place of the log's if they have any.
Timing load_timing(Database& db, const Run& run);

/// The family's last green trunk runs up to the run's base, or before its commit or time; the latest first.
std::vector<StoredRun> green_runs_before(Database& db, const StoredRun& stored);

/// The jobs that have ever been green on trunk.
std::vector<std::string> trunk_jobs(Database& db, std::string_view repo);

struct TimedRun {
  RunKey key = 0;
  Time time = 0;
};
/// The time of a job's first green trunk run.
Time first_green_run(Database& db, std::string_view repo, std::string_view job);
/// A job's last green trunk runs up to a time, the latest first.
std::vector<TimedRun> green_runs(Database& db, std::string_view repo, std::string_view job, Time until, int limit);

}  // namespace redcause
