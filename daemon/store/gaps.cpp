#include "store/gaps.hpp"

#include "store/judgements.hpp"

namespace redcause {
namespace {

bool is_behind_horizon(Database& db, std::string_view repo, Position position) {
  return position > 0 && db.value<int>(
                             "SELECT 1 FROM horizons h CROSS JOIN commits c USING (repo, sha)"
                             " WHERE h.repo = ? AND c.position BETWEEN ? AND ?",
                             repo, position, position + whole_chain);
}

}  // namespace

void extend_horizon(Database& db, const StoredRun& pruned) {
  const auto& repo = pruned.run.repo;
  const auto position = pruned.facts.position;
  if (position <= 0 || is_behind_horizon(db, repo, position)) return;
  db.run(
      "DELETE FROM horizons AS h WHERE repo = ?"
      " AND (SELECT position FROM commits WHERE repo = h.repo AND sha = h.sha) BETWEEN ? AND ?",
      repo, position - whole_chain, position);
  db.run("INSERT INTO horizons SELECT repo, sha FROM commits WHERE position = ?", position);
}

void seal_readers(Database& db, Backlog& backlog) {
  for (const auto run : backlog.take(db)) {
    if (const auto verdict = load_verdict(db, run)) {
      db.run("INSERT INTO sealed_runs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET was = ?2 WHERE was < ?2", run,
             seal_of(*verdict));
    }
  }
}

Gaps load_gaps(Database& db, const StoredRun& stored) {
  const auto base = stored.facts.position - (stored.facts.lane == Lane::trunk ? 1 : 0);
  return {.sealed = db.value<Sealed>("SELECT was FROM sealed_runs WHERE run = ?", stored.facts.key),
          .base_is_pruned = is_behind_horizon(db, stored.run.repo, base)};
}

}  // namespace redcause
