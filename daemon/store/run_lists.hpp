// Finds runs by what they have in common. Each list is of keys, for `load_run`.
#pragma once

#include <string>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// An empty string or a zero lets every run through.
struct RunFilter {
  std::string repo;
  std::string job;  ///< May hold `*`.
  Time since = 0;
  Time until = 0;  ///< The first time that is left out.
};

/// 0 if there is no run.
RunKey last_run_key(Database& db);
/// Empty if there is no such run.
std::string run_id_of(Database& db, RunKey run);
bool has_runs(Database& db, std::string_view repo);

/// Of one repository, or of all if `repo` is empty.
std::vector<RunKey> all_runs(Database& db, std::string_view repo);
/// The runs that pass the filter, have a log or a JUnit report, and have keys in (after, last].
std::vector<RunKey> runs_with_logs(Database& db, const RunFilter& filter, RunKey after, RunKey last);
std::vector<RunKey> runs_on_commit(Database& db, std::string_view repo, std::string_view sha);
/// Trunk's runs at this position, and those of PRs that are based on it.
std::vector<RunKey> runs_at_position(Database& db, Position position);
/// Those that name no PR and are not known to be on trunk.
std::vector<RunKey> runs_without_lane(Database& db, std::string_view repo);
/// The first attempts of a job on one commit of a PR, or of trunk if `pr` is 0.
std::vector<RunKey> attempts_of(Database& db, const Run& run, std::int64_t pr, std::size_t limit);
std::vector<RunKey> trunk_runs_of_family(Database& db, Hash family, Position position);
/// The PRs' runs among the store's latest `count`, each with whether it is trusted.
std::vector<std::pair<RunKey, bool>> recent_pull_runs(Database& db, std::string_view repo, std::int64_t count);

/// The jobs of which some attempt failed on a trunk commit.
std::vector<std::string> failed_trunk_jobs(Database& db, std::string_view repo, std::string_view sha);
/// When the first run on a commit started, of those with at least this trust.
std::optional<Time> first_start_on(Database& db, std::string_view repo, std::string_view sha, Trust least);

}  // namespace redcause
