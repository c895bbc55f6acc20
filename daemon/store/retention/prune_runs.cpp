#include "store/gaps.hpp"
#include "store/judgements.hpp"
#include "store/retention/steps.hpp"

namespace redcause {
namespace {

constexpr int runs_per_step = 400;
/// A commit with more runs than any pipeline has goes in parts, its passes first.
constexpr int max_runs_on_commit = 2000;

/// Gives the edge of a window that a pruned run held to the nearest failure that is left.
void mend_window(Database& db, const TrunkFailure& gone) {
#define REDCAUSE_SAME " identity = ?1 AND family = ?2 AND position"
  if (gone.opens && gone.fixed_by == 0) {
    db.run("UPDATE trunk_failures SET opens = 1 WHERE" REDCAUSE_SAME
           " = (SELECT min(position) FROM trunk_failures WHERE" REDCAUSE_SAME " BETWEEN ?3 AND ?4)",
           gone.identity, gone.family, gone.position, gone.position + whole_chain);
  } else if (!gone.opens && gone.fixed_by != 0) {
    db.run("UPDATE trunk_failures SET fixed_by = ?5 WHERE fixed_by = 0 AND" REDCAUSE_SAME
           " = (SELECT max(position) FROM trunk_failures WHERE" REDCAUSE_SAME " BETWEEN ?4 AND ?3)",
           gone.identity, gone.family, gone.position, gone.position - whole_chain, gone.fixed_by);
  }
}

void prune_run(Database& db, Backlog& backlog, RunWriter& runs, RunKey key) {
  const auto stored = load_run(db, key).value();
  const auto& [run, facts] = std::tie(stored.run, stored.facts);
  const auto edges = read_trunk_failures(db.query(
      "SELECT " REDCAUSE_TRUNK_FAILURE " FROM trunk_failures INDEXED BY trunk_failures_by_run WHERE run = ?", key));
  Judgement none;
  save_judgement(db, backlog, stored, none, {});
  // This also takes its outcome off the tallies.
  runs.remove(stored);
  runs.flush_volumes();
  for (const auto& edge : edges) mend_window(db, edge);
  if (stored.in_history && facts.lane != Lane::other) extend_horizon(db, stored);
  for (const auto& report : stored.reports) {
    for (const auto& log : {report.log, report.junit}) {
      if (log) delete_log(db, log->id);
    }
  }
  db.run("DELETE FROM volumes WHERE family = ? AND week = ? AND runs = 0", facts.family, facts.time / week);
  if (stored.judged) db.run("DELETE FROM tallies WHERE repo = ? AND day = ? AND runs = 0", run.repo, facts.time / day);
  forget_pull_if_empty(db, run.repo, facts.pr);
}

}  // namespace

Step prune_runs(Database& db, RunKey after, RunKey last, std::int64_t enough) {
  Backlog backlog;
  RunWriter runs{db, backlog};
  Step step{after};
  for (int left = runs_per_step; left > 0; --left) {
    RunKey key = 0;
    Hash head = 0;
    step.done = !db.query("SELECT key, head FROM runs WHERE key > ? AND key <= ? ORDER BY key", step.after, last)
                     .next(key, head) ||
                (enough > 0 && used_bytes(db) <= enough);
    if (step.done) break;
    if (db.value<RunKey>("SELECT max(key) FROM runs WHERE head = ?", head) > last) {
      step.after = key;
      continue;
    }
    for (const auto each : db.column<RunKey>("SELECT key FROM runs WHERE head = ? ORDER BY judged, key LIMIT ?", head,
                                             max_runs_on_commit)) {
      prune_run(db, backlog, runs, each);
      ++step.pruned;
      --left;
    }
  }
  seal_readers(db, backlog);
  return step;
}

void forget_pull_if_empty(Database& db, std::string_view repo, std::int64_t pr) {
  if (pr == 0) return;
  db.run(
      "DELETE FROM pulls WHERE repo = ?1 AND pr = ?2 AND NOT EXISTS (SELECT 1 FROM runs WHERE pull = ?3 AND pull != 0)"
      " AND NOT EXISTS (SELECT 1 FROM changes WHERE repo = ?1 AND pr = ?2)",
      repo, pr, key_of(repo, pr));
}

}  // namespace redcause
