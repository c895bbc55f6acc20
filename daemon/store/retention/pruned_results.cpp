#include "store/retention/pruned_results.hpp"

#include "store/runs.hpp"

namespace redcause {

// Skipped runs are left out, since they replace no result. A job's own word that it passed counts as no pass.
void note_pruned_results(Database& db, Hash head) {
  struct Result {
    std::string job;
    std::int64_t pr = 0;
    Hash pull = 0;
    bool passed = false;
  };
  std::vector<Result> latest;
  auto rows = db.query(
      "SELECT job, pr, pull, trusted AND conclusion IS 1 FROM runs"
      " WHERE head = ? AND +lane != 2 AND conclusion IS NOT 0"
      " ORDER BY job, pr, reports ->> '$[0].source' IS 'job', attempt DESC, started DESC, conclusion DESC",
      head);
  for (Result one; rows.next(one.job, one.pr, one.pull, one.passed);) {
    if (latest.empty() || latest.back().job != one.job || latest.back().pr != one.pr) latest.push_back(one);
  }
  for (const auto& [job, pr, pull, passed] : latest) {
    if (passed) {
      db.run("DELETE FROM pruned_results WHERE pull = ? AND head = ? AND job = ?", pull, head, job);
    } else {
      db.run("INSERT OR IGNORE INTO pruned_results VALUES (?, ?, ?)", pull, head, job);
    }
  }
}

// A branch's runs belong to the PR with their head, even one that is opened after they are pruned.
std::vector<std::string> pruned_jobs(Database& db, std::string_view repo, std::int64_t pr, std::string_view head) {
  return db.column<std::string>(
      "SELECT DISTINCT job FROM pruned_results p WHERE pull IN (?1, ?2) AND head = ?3 AND NOT EXISTS"
      " (SELECT 1 FROM runs INDEXED BY runs_by_head"
      "  WHERE head = ?3 AND pr = ?4 AND job = p.job AND trusted AND conclusion IS NOT 0) ORDER BY job",
      key_of(repo, pr), key_of(repo, std::int64_t{0}), key_of(repo, head), pr);
}

void forget_pruned_results(Database& db, std::string_view repo, std::int64_t pr) {
  db.run("DELETE FROM pruned_results WHERE pull = ?", key_of(repo, pr));
}

}  // namespace redcause
