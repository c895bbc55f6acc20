#include "store/run_lists.hpp"

#include "base/text.hpp"
#include "store/watches.hpp"

namespace redcause {

RunKey last_run_key(Database& db) {
  return db.value<RunKey>("SELECT max(key) FROM runs").value_or(0);
}

std::string run_id_of(Database& db, RunKey run) {
  return db.value<std::string>("SELECT id FROM runs WHERE key = ?", run).value_or("");
}

bool has_runs(Database& db, std::string_view repo) {
  return db.value<int>("SELECT 1 FROM runs WHERE repo = ?", repo).has_value();
}

std::vector<RunKey> all_runs(Database& db, std::string_view repo) {
  return db.column<RunKey>("SELECT key FROM runs WHERE ? IN ('', repo) ORDER BY key", repo);
}

std::vector<RunKey> runs_with_logs(Database& db, const RunFilter& filter, RunKey after, RunKey last) {
  // `scanned` is false for a log that only a job has sent, so look for a log in the reports too.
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

std::vector<RunKey> runs_on_commit(Database& db, std::string_view repo, std::string_view sha) {
  return db.column<RunKey>("SELECT key FROM runs WHERE head = ?", key_of(repo, sha));
}

std::vector<RunKey> runs_at_position(Database& db, Position position) {
  return db.column<RunKey>("SELECT key FROM runs WHERE lane IN (0, 1, 2) AND position = ?", position);
}

std::vector<RunKey> runs_without_lane(Database& db, std::string_view repo) {
  return db.column<RunKey>("SELECT key FROM runs WHERE repo = ? AND lane != 2 AND reports ->> '$[0].pr' IS NULL", repo);
}

std::vector<RunKey> attempts_of(Database& db, const Run& run, std::int64_t pr, std::size_t limit) {
  return db.column<RunKey>(
      "SELECT key FROM runs WHERE head = ? AND pr = ? AND job = ? ORDER BY attempt, started, id LIMIT ?",
      key_of(run.repo, run.commit), pr, run.job, limit);
}

std::vector<RunKey> trunk_runs_of_family(Database& db, Hash family, Position position) {
  return db.column<RunKey>(
      "SELECT key FROM runs WHERE lane = 2 AND position = ? AND family = ? ORDER BY job, attempt, id", position,
      family);
}

std::vector<std::pair<RunKey, bool>> recent_pull_runs(Database& db, std::string_view repo, std::int64_t count) {
  auto rows = db.query(
      "SELECT key, trusted FROM runs WHERE key > (SELECT max(key) FROM runs) - ? AND +repo = ? AND +lane = 1"
      " ORDER BY key",
      count, repo);
  std::vector<std::pair<RunKey, bool>> runs;
  for (std::pair<RunKey, bool> run; rows.next(run.first, run.second);) runs.push_back(run);
  return runs;
}

std::vector<std::string> failed_trunk_jobs(Database& db, std::string_view repo, std::string_view sha) {
  return db.column<std::string>("SELECT DISTINCT job FROM runs WHERE head = ? AND +lane = 2 AND conclusion >= 3",
                                key_of(repo, sha));
}

std::optional<Time> first_start_on(Database& db, std::string_view repo, std::string_view sha, Trust least) {
  return db.value<Time>("SELECT min(started) FROM runs WHERE head = ? AND started > 0 AND trusted >= ?",
                        key_of(repo, sha), is_trusted(least));
}

}  // namespace redcause
