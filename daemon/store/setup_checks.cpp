#include "store/setup_checks.hpp"

namespace redcause {

#define REDCAUSE_RECENT " FROM runs WHERE key > (SELECT max(key) FROM runs) - 20000 AND +repo = ? AND conclusion > 0"

RecentRuns count_recent_runs(Database& db, std::string_view repo) {
  RecentRuns runs;
  db.query(
        "SELECT count(*), sum(trusted), sum(lane = 2 AND evidence), sum(lane = 1), sum(lane = 1 AND position = 0),"
        " sum(lane = 1 AND position < 0), sum(lane = 2 AND trusted AND NOT evidence)" REDCAUSE_RECENT,
        repo)
      .next(runs.all, runs.trusted, runs.on_trunk, runs.of_pulls, runs.without_base, runs.with_unknown_base,
            runs.on_trunk_with_job_log);
  return runs;
}

std::vector<std::string> jobs_only_on_pulls(Database& db, std::string_view repo) {
  return db.column<std::string>("SELECT min(job)" REDCAUSE_RECENT
                                " GROUP BY family HAVING max(lane) = 1 AND max(conclusion) > 2 ORDER BY 1 LIMIT 5",
                                repo);
}

bool has_any_trunk(Database& db, std::string_view repo) {
  return db.value<int>("SELECT 1 FROM trunks WHERE repo = ?", repo).has_value();
}

bool has_any_run_in_history(Database& db) {
  return db.value<int>("SELECT 1 FROM runs INDEXED BY runs_by_start WHERE evidence").has_value();
}

}  // namespace redcause
