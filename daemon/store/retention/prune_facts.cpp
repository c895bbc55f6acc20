#include "base/codec.hpp"
#include "store/facts.hpp"
#include "store/gaps.hpp"
#include "store/heads.hpp"
#include "store/retention/pruned_results.hpp"
#include "store/retention/steps.hpp"
#include "verdict/merge_reports.hpp"

namespace redcause {
namespace {

constexpr int rows_per_step = 1000;

bool has_runs(Database& db, std::string_view repo, std::int64_t pr) {
  return pr != 0 && db.value<int>("SELECT 1 FROM runs WHERE pull = ? AND pull != 0", key_of(repo, pr));
}

bool is_needed(Database& db, const PlacedCommit& placed, int reach) {
  const auto& [commit, position] = placed;
  return has_runs(db, commit.repo, commit.pr) ||
         db.value<int>("SELECT 1 FROM runs WHERE lane IN (0, 1, 2) AND position BETWEEN ? AND ?", position,
                       position + reach) ||
         db.value<std::string>(
             "SELECT sha FROM commits WHERE repo = ? AND branch = ? AND position > 0 ORDER BY time DESC", commit.repo,
             commit.branch) == commit.sha;
}

/// A PR's heads say which runs its gate is about, and which jobs it requires.
bool is_needed_by_gate(Database& db, const std::string& repo, std::int64_t pr) {
  const auto head = newest_head(db, repo, pr);
  const auto newest = find_change(db, repo, pr, head);
  if (!newest || newest->state == PullState::merged) return false;
  return newest->state == PullState::open || (!newest->state && newest->required_jobs) ||
         !pruned_jobs(db, repo, pr, head).empty();
}

bool is_needed(Database& db, const Ruling& ruling) {
  if (!in_force(ruling)) return false;
  if (ruling.kind == RulingKind::overrule) return find_run(db, ruling.repo, ruling.run).has_value();
  if (ruling.kind == RulingKind::culprit) return position_of(db, ruling.repo, ruling.commit) > 0;
  const auto oldest = db.value<Time>("SELECT min(time) FROM judgements WHERE repo = ?", ruling.repo);
  return !oldest || *oldest <= (ruling.kind == RulingKind::fixed ? ruling.time : ruling.expires_at);
}

}  // namespace

Step prune_commits(Database& db, Position after, std::int64_t last, int reach) {
  // No trusted source has confirmed these, so nothing has read them.
  db.run("DELETE FROM commits WHERE rowid IN (SELECT rowid FROM commits WHERE position = 0 AND rowid <= ? LIMIT ?)",
         last, rows_per_step);
  Step step{after, db.changes()};
  Backlog backlog;
  for (auto left = rows_per_step - step.pruned; left > 0; --left) {
    Position position = 0;
    std::int64_t row = 0;
    step.done = !db.query("SELECT position, rowid FROM commits WHERE position > ? ORDER BY position", step.after)
                     .next(position, row);
    if (step.done) break;
    const auto commit = commit_at(db, position).value();
    if (row > last || is_needed(db, {commit, position}, reach)) {
      step.after = position + whole_chain;
      continue;
    }
    db.run("DELETE FROM commits WHERE rowid = ?", row);
    db.run("DELETE FROM horizons WHERE repo = ? AND sha = ?", commit.repo, commit.sha);
    if (commit.pr != 0) backlog.touch(Topic::landings, key_of(commit.repo, commit.pr));
    if (!commit.reverts.empty()) backlog.touch(Topic::reverts, key_of(commit.repo, commit.reverts));
    ++step.pruned;
  }
  seal_readers(db, backlog);
  return step;
}

Step prune_changes(Database& db, std::int64_t after, std::int64_t last) {
  Step step{after};
  Backlog backlog;
  for (int left = rows_per_step; left > 0; --left) {
    std::string repo, head, patch;
    std::int64_t pr = 0;
    step.done =
        !db.query("SELECT rowid, repo, pr, head, patch_id FROM changes WHERE rowid > ? AND rowid <= ? ORDER BY rowid",
                  step.after, last)
             .next(step.after, repo, pr, head, patch);
    if (step.done) break;
    if (has_runs(db, repo, pr) || db.value<int>("SELECT 1 FROM runs WHERE head = ?", key_of(repo, head))) continue;
    if (is_needed_by_gate(db, repo, pr)) continue;
    const auto change = find_change(db, repo, pr, head);
    if (change && change->state == PullState::merged && is_trusted(change->source)) forget_pruned_results(db, repo, pr);
    db.run("DELETE FROM changes WHERE rowid = ?", step.after);
    forget_pull_if_empty(db, repo, pr);
    backlog.touch(Topic::pull, key_of(repo, pr));
    if (!patch.empty()) backlog.touch(Topic::patch, key_of(repo, patch));
    ++step.pruned;
  }
  seal_readers(db, backlog);
  return step;
}

Step prune_rulings(Database& db, std::int64_t after, std::int64_t last) {
  Step step{after};
  for (int left = rows_per_step; left > 0; --left) {
    std::string reports;
    step.done =
        !db.query("SELECT rowid, reports FROM rulings WHERE rowid > ? AND rowid <= ? ORDER BY rowid", step.after, last)
             .next(step.after, reports);
    if (step.done) break;
    if (is_needed(db, merged(unpack<std::vector<Ruling>>(reports)))) continue;
    db.run("DELETE FROM rulings WHERE rowid = ?", step.after);
    ++step.pruned;
  }
  return step;
}

}  // namespace redcause
