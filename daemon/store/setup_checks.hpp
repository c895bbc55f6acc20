// What `redcause doctor` asks the store about how runs are reported.
#pragma once

#include "store/database.hpp"

namespace redcause {

/// Counts of a repository's runs that have ended, among the store's latest.
struct RecentRuns {
  std::int64_t all = 0;
  std::int64_t trusted = 0;
  std::int64_t on_trunk = 0;  ///< And count in history.
  std::int64_t of_pulls = 0;
  std::int64_t without_base = 0;
  std::int64_t with_unknown_base = 0;
  std::int64_t on_trunk_with_job_log = 0;  ///< Confirmed failures whose log only a job has sent.
};

RecentRuns count_recent_runs(Database& db, std::string_view repo);
/// A few of the jobs that have lately failed on PRs and not run on trunk.
std::vector<std::string> jobs_only_on_pulls(Database& db, std::string_view repo);
bool has_any_trunk(Database& db, std::string_view repo);
bool has_any_run_in_history(Database& db);

}  // namespace redcause
