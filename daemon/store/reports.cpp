#include "store/reports.hpp"

#include "base/codec.hpp"

namespace redcause {
namespace {

template <class Report>
std::vector<Report> read_reports(Rows rows) {
  std::string_view text;
  return rows.next(text) ? unpack<std::vector<Report>>(text) : std::vector<Report>{};
}

template <class Report>
void visit_reports(Rows rows, const std::function<void(const Fact&)>& visit) {
  for (std::string_view text; rows.next(text);) {
    for (const auto& report : unpack<std::vector<Report>>(text)) visit(report);
  }
}

}  // namespace

std::vector<Commit> load_commit_reports(Database& db, std::string_view repo, std::string_view sha) {
  return read_reports<Commit>(db.query("SELECT reports FROM commits WHERE repo = ? AND sha = ?", repo, sha));
}

std::vector<Change> load_change_reports(Database& db, std::string_view repo, std::int64_t pr, std::string_view head) {
  return read_reports<Change>(
      db.query("SELECT reports FROM changes WHERE repo = ? AND pr = ? AND head = ?", repo, pr, head));
}

std::vector<Ruling> load_ruling_reports(Database& db, std::string_view repo, std::string_view id) {
  return read_reports<Ruling>(db.query("SELECT reports FROM rulings WHERE repo = ? AND id = ?", repo, id));
}

void save_commit(Database& db, const Commit& commit, const std::vector<Commit>& reports, Position position) {
  db.run("REPLACE INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", commit.repo, commit.sha, commit.branch,
         commit.parent, commit.time, commit.pr, commit.reverts, position, pack(reports));
}

void save_change(Database& db, const Change& change, const std::vector<Change>& reports) {
  db.run("REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?)", change.repo, change.pr, change.head, change.time,
         change.patch_id, is_trusted(change.source), pack(reports));
}

void save_ruling(Database& db, const Ruling& ruling, const std::vector<Ruling>& reports) {
  db.run("REPLACE INTO rulings VALUES (?, ?, ?)", ruling.repo, ruling.id, pack(reports));
}

void for_each_report(Database& db, std::string_view repo, const std::function<void(const Fact&)>& visit) {
  visit_reports<Commit>(db.query("SELECT reports FROM commits WHERE ? IN ('', repo) ORDER BY position", repo), visit);
  visit_reports<Change>(db.query("SELECT reports FROM changes WHERE ? IN ('', repo) ORDER BY rowid", repo), visit);
  visit_reports<Ruling>(db.query("SELECT reports FROM rulings WHERE ? IN ('', repo) ORDER BY rowid", repo), visit);
  visit_reports<OwnersFile>(
      db.query("SELECT '[' || report || ']' FROM owners_files WHERE ? IN ('', repo) ORDER BY repo", repo), visit);
}

std::vector<std::string> repositories_with_rulings(Database& db) {
  return db.column<std::string>("SELECT DISTINCT repo FROM rulings ORDER BY repo");
}

Time commit_time(Database& db, std::string_view repo, std::string_view sha) {
  return db
      .value<Time>(
          "SELECT time FROM commits WHERE repo = ?1 AND sha = ?2 AND position > 0 UNION ALL"
          " SELECT min(time) FROM changes WHERE repo = ?1 AND head = ?2 AND trusted",
          repo, sha)
      .value_or(0);
}

std::int64_t pull_with_head(Database& db, std::string_view repo, std::string_view head, Trust least) {
  return db
      .value<std::int64_t>(
          "SELECT pr FROM changes INDEXED BY changes_by_head WHERE repo = ? AND head = ?"
          " AND trusted >= ? ORDER BY pr",
          repo, head, is_trusted(least))
      .value_or(0);
}

}  // namespace redcause
