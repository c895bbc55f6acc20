#include "store/heads.hpp"

namespace redcause {

// A run that the forge has only started stays the forge's, whatever end a job gives it.
#define REDCAUSE_ANNOUNCED "(trusted OR reports ->> '$[0].source' IS NOT 'job')"
#define REDCAUSE_LATEST_FIRST \
  REDCAUSE_ANNOUNCED " DESC, conclusion IS 0 AND trusted, attempt DESC, started DESC, conclusion DESC, id DESC"

std::string newest_head(Database& db, std::string_view repo, std::int64_t pr) {
  // A head that was never announced dates from its first run. One that is pushed again dates from its latest report.
  return db
      .value<std::string>(
          "SELECT head FROM (SELECT head, trusted, reports ->> '$[0].time' AS time FROM changes"
          " WHERE repo = ?1 AND pr = ?2 UNION ALL SELECT sha, " REDCAUSE_ANNOUNCED
          ", min(started)"
          " FROM runs INDEXED BY runs_by_pull"
          " WHERE pull = ?3 AND pull != 0 AND sha NOT IN (SELECT head FROM changes WHERE repo = ?1 AND pr = ?2 AND"
          " trusted) GROUP BY 1, 2) ORDER BY trusted DESC, time DESC, head DESC LIMIT 1",
          repo, pr, key_of(repo, pr))
      .value_or("");
}

namespace {

/// The rows have keys and job names, in the order of the names.
std::vector<RunKey> first_of_each_job(Rows rows) {
  std::vector<RunKey> first;
  std::string previous;
  RunKey key = 0;
  for (std::string_view job; rows.next(key, job); previous = job) {
    if (job != previous) first.push_back(key);
  }
  return first;
}

}  // namespace

std::vector<RunKey> latest_attempts(Database& db, std::string_view repo, std::string_view sha, std::int64_t pr) {
  return first_of_each_job(
      db.query("SELECT key, job FROM runs WHERE head = ? AND pr = ? AND +lane = ? ORDER BY job, " REDCAUSE_LATEST_FIRST,
               key_of(repo, sha), pr, pr != 0 ? Lane::pull : Lane::trunk));
}

std::vector<RunKey> latest_attempts_outside_pulls(Database& db, std::string_view repo, std::string_view sha) {
  return first_of_each_job(db.query(
      "SELECT key, job FROM runs WHERE head = ? AND +pr = 0 ORDER BY job, " REDCAUSE_LATEST_FIRST, key_of(repo, sha)));
}

bool is_superseded(Database& db, const StoredRun& stored) {
  const auto& [facts, run] = std::tie(stored.facts, stored.run);
  if (facts.pr != 0 && newest_head(db, run.repo, facts.pr) != run.commit) return true;
  return facts.key != db.value<RunKey>(
                          "SELECT key FROM runs WHERE head = ? AND pr = ? AND +lane = ? AND job = ?"
                          " ORDER BY " REDCAUSE_LATEST_FIRST " LIMIT 1",
                          key_of(run.repo, run.commit), facts.pr, facts.lane, run.job);
}

bool is_always_skipped(Database& db, Hash family) {
  return db
      .value<bool>(
          "SELECT max(conclusion IS NOT 0) = 0 AND max(NOT EXISTS (SELECT 1 FROM runs WHERE head = recent.head"
          " AND (conclusion IS NULL OR conclusion > 1))) FROM (SELECT head, conclusion, lane FROM runs INDEXED BY"
          " runs_by_start WHERE family = ? AND evidence ORDER BY started DESC LIMIT 100) AS recent WHERE lane = 1",
          family)
      .value_or(false);
}

std::int64_t revision_of(Database& db, std::string_view repo, std::int64_t pr) {
  return db.value<std::int64_t>("SELECT revision FROM pulls WHERE repo = ? AND pr = ?", repo, pr).value_or(0);
}

void raise_revision(Database& db, std::string_view repo, std::int64_t pr) {
  db.run("INSERT INTO pulls VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1", repo, pr);
}

}  // namespace redcause
