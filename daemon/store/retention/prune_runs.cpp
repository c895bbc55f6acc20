#include "store/gaps.hpp"
#include "store/judgements.hpp"
#include "store/retention/pruned_results.hpp"
#include "store/retention/steps.hpp"
#include "store/space.hpp"

namespace redcause {
namespace {

constexpr int runs_per_step = 400;
/// A commit with more runs than any pipeline has goes in parts, its passes first.
constexpr int max_runs_on_commit = 2000;

/// If a pruned run opened or closed a window, the nearest failure that is left takes its place.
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

/// The runs that one transaction prunes.
class RunPruner {
public:
  RunPruner(Database& db, std::int64_t after) : m_db{db}, m_step{after} {}

  [[nodiscard]] bool has_time() const { return m_work < runs_per_step; }
  [[nodiscard]] std::int64_t after() const { return m_step.after; }

  /// If no run on its commit is newer than `newest`, prunes them all. Goes on to `next` unless some are left.
  void take(RunKey key, RunKey newest, std::int64_t next) {
    ++m_work;
    const auto head = m_db.value<Hash>("SELECT head FROM runs WHERE key = ?", key);
    if (head && m_db.value<RunKey>("SELECT max(key) FROM runs WHERE head = ?", *head) <= newest) {
      note_pruned_results(m_db, *head);
      const auto keys = m_db.column<RunKey>("SELECT key FROM runs WHERE head = ? ORDER BY judged, key LIMIT ?", *head,
                                            max_runs_on_commit);
      for (const auto each : keys) prune_run(m_db, m_backlog, m_runs, each);
      m_step.pruned += std::ssize(keys);
      m_work += std::ssize(keys);
      if (std::ssize(keys) == max_runs_on_commit) return;
    }
    m_step.after = next;
  }

  Step finish(bool done) {
    seal_readers(m_db, m_backlog);
    m_step.done = done;
    return m_step;
  }

private:
  Database& m_db;
  Step m_step;
  Backlog m_backlog;
  RunWriter m_runs{m_db, m_backlog};
  std::int64_t m_work = 0;
};

}  // namespace

Step prune_runs(Database& db, RunKey after, RunKey last) {
  RunPruner pruner{db, after};
  while (pruner.has_time()) {
    const auto key =
        db.value<RunKey>("SELECT key FROM runs WHERE key > ? AND key <= ? ORDER BY key", pruner.after(), last);
    if (!key) return pruner.finish(true);
    pruner.take(*key, last, *key);
  }
  return pruner.finish(false);
}

Step prune_runs(Database& db, std::span<const RunKey> keys, std::int64_t next, std::int64_t target_bytes) {
  RunPruner pruner{db, next};
  while (pruner.has_time()) {
    if (pruner.after() == std::ssize(keys) || used_bytes(db) <= target_bytes) return pruner.finish(true);
    const auto key = keys[static_cast<std::size_t>(pruner.after())];
    pruner.take(key, key, pruner.after() + 1);
  }
  return pruner.finish(false);
}

void forget_pull_if_empty(Database& db, std::string_view repo, std::int64_t pr) {
  if (pr == 0) return;
  db.run(
      "DELETE FROM pulls WHERE repo = ?1 AND pr = ?2 AND NOT EXISTS (SELECT 1 FROM runs WHERE pull = ?3 AND pull != 0)"
      " AND NOT EXISTS (SELECT 1 FROM changes WHERE repo = ?1 AND pr = ?2)",
      repo, pr, key_of(repo, pr));
}

}  // namespace redcause
