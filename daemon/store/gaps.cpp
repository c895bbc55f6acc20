#include "store/gaps.hpp"

#include "store/judgements.hpp"

namespace redcause {
namespace {

/// What a run was when history behind its verdict was pruned. The values are stored.
enum class Sealed : std::uint8_t { excused, not_excused, reverted };

constexpr std::array by_ruling{Reason::overruled, Reason::ruled_flake, Reason::ruled_breakage, Reason::unstable_job};

Sealed seal_of(const Verdict& verdict) {
  const auto has_reason = [&](Reason reason) {
    return std::ranges::any_of(verdict.failures, [&](const auto& one) { return one.decision.reason == reason; });
  };
  if (has_reason(Reason::reverted_landing)) return Sealed::reverted;
  // A ruling may be withdrawn, and says nothing of what history showed.
  if (std::ranges::any_of(by_ruling, has_reason)) return Sealed::not_excused;
  // A stale base does not pass the gate, and another excuse in its place would.
  return excuses(verdict.decision.label) && !has_reason(Reason::stale_base) ? Sealed::excused : Sealed::not_excused;
}

bool is_behind_horizon(Database& db, std::string_view repo, Position position) {
  return position > 0 && db.value<int>(
                             "SELECT 1 FROM horizons h CROSS JOIN commits c USING (repo, sha)"
                             " WHERE h.repo = ? AND c.position BETWEEN ? AND ?",
                             repo, position, position + whole_chain);
}

/// Whether the decision holds whatever else history once had.
bool stands_alone(Reason reason) {
  return std::ranges::count(by_ruling, reason) > 0 || reason == Reason::passed_on_retry;
}

/// Only a reverted landing outranks these.
bool rests_on_base(Reason reason) {
  return reason == Reason::broken_at_base || reason == Reason::flaked_at_base;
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

void allow_for_gaps(Database& db, const StoredRun& stored, Verdict& verdict) {
  const auto was = db.value<Sealed>("SELECT was FROM sealed_runs WHERE run = ?", stored.facts.key);
  const bool is_excused = excuses(verdict.decision.label);
  const auto is_in_doubt = [&](const Decision& decision) {
    if (stands_alone(decision.reason)) return false;
    if (was == Sealed::excused && decision.label == Label::introduced) return true;
    if (!is_excused) return false;
    if (rests_on_base(decision.reason)) return was == Sealed::reverted;
    const auto base = stored.facts.position - (stored.facts.lane == Lane::trunk ? 1 : 0);
    return was > Sealed::excused || (decision.label == Label::upstream && is_behind_horizon(db, stored.run.repo, base));
  };
  const Decision unknown{.explanation = "Some of the history that bears on this failure has been pruned."};
  for (auto& [failure, decision] : verdict.failures) {
    if (!is_in_doubt(decision)) continue;
    verdict.decision = decision = unknown;
    verdict.masked = false;
  }
}

}  // namespace redcause
