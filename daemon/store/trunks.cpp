#include "store/trunks.hpp"

namespace redcause {

bool add_trunk(Database& db, std::string_view repo, std::string_view branch) {
  db.run("INSERT OR IGNORE INTO trunks VALUES (?, ?)", repo, branch);
  return db.changes() > 0;
}

bool is_trunk(Database& db, std::string_view repo, std::string_view branch) {
  return db.value<int>("SELECT 1 FROM trunks WHERE repo = ? AND branch = ?", repo, branch).has_value();
}

std::vector<std::string> trunks_of(Database& db, std::string_view repo) {
  return db.column<std::string>("SELECT branch FROM trunks WHERE repo = ?", repo);
}

std::vector<std::string> repositories_with_trunks(Database& db) {
  return db.column<std::string>("SELECT DISTINCT repo FROM trunks");
}

std::optional<Position> tip_of_trunk(Database& db, std::string_view repo, std::string_view branch) {
  const auto name = db.value<std::string>(
                          "SELECT branch FROM trunks WHERE repo = ?1 AND ?2 IN ('', branch)"
                          " ORDER BY branch NOT IN ('main', 'master'), branch",
                          repo, branch)
                        .value_or("");
  const auto latest = db.value<Position>(
      "SELECT position FROM commits INDEXED BY commits_by_time WHERE repo = ? AND branch = ? AND position > 0"
      " ORDER BY time DESC, sha",
      repo, name);
  if (!latest) return std::nullopt;
  // Clocks disagree, so the latest commit by time may have descendants.
  return db
      .value<Position>(
          "SELECT position FROM commits INDEXED BY commits_by_position WHERE position BETWEEN ? AND ? AND branch = ?"
          " ORDER BY position DESC",
          *latest, *latest + whole_chain, name)
      .value_or(*latest);
}

std::optional<std::string> complete_sha(Database& db, std::string_view repo, const std::string& start) {
  return db.value<std::string>(
      "SELECT sha FROM commits WHERE repo = ? AND sha >= ? AND sha < ? AND position > 0 ORDER BY sha", repo, start,
      start + '\xFF');
}

std::optional<PullHead> complete_head(Database& db, std::string_view repo, const std::string& start) {
  // Runs have no index by sha, so a head that no `change` announced is sought among the latest.
  constexpr int runs_searched = 100'000;
  PullHead head;
  auto rows = db.query(
      "SELECT head, pr FROM changes WHERE repo = ?1 AND head >= ?2 AND head < ?3 UNION ALL SELECT sha, pr FROM runs"
      " WHERE key > (SELECT max(key) FROM runs) - ?4 AND +repo = ?1 AND pr != 0 AND sha >= ?2 AND sha < ?3",
      repo, start, start + '\xFF', runs_searched);
  return rows.next(head.sha, head.pr) ? std::optional{head} : std::nullopt;
}

std::optional<std::string> landing_of(Database& db, std::string_view repo, std::int64_t pr) {
  return db.value<std::string>(
      "SELECT sha FROM commits INDEXED BY commits_by_pr WHERE repo = ? AND pr = ? AND pr != 0 AND position > 0"
      " ORDER BY time DESC",
      repo, pr);
}

}  // namespace redcause
