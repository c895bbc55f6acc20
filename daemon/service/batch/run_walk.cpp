#include "service/batch/run_walk.hpp"

#include <sys/resource.h>

namespace redcause {

RunKey last_run_key(Database& db) {
  return db.value<RunKey>("SELECT max(key) FROM runs").value_or(0);
}

std::vector<RunKey> scanned_runs(Database& db, const RunFilter& filter, RunKey after, RunKey last) {
  // A log that only a job has sent is no evidence, and so does not count as `scanned`.
  auto rows = db.query(
      "SELECT key, job FROM runs WHERE key > ? AND key <= ? AND (scanned OR instr(reports, '\"content\":'))"
      " AND ? IN ('', repo) AND time >= ? AND time < ?",
      after, last, filter.repo, filter.since != 0 ? filter.since : INT64_MIN,
      filter.until != 0 ? filter.until : INT64_MAX);
  std::vector<RunKey> keys;
  RunKey key = 0;
  for (std::string_view job; rows.next(key, job);) {
    if (filter.job.empty() || glob_matches(filter.job, job)) keys.push_back(key);
  }
  return keys;
}

void lower_own_priority() {
  // On Linux this is the calling thread's.
  ::setpriority(PRIO_PROCESS, 0, 19);
}

}  // namespace redcause
