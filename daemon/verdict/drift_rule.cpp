// A change outside the repository, such as a dependency's new release, breaks commits that once passed. Trunk is
// mended within hours, but PRs on older bases fail for weeks, too far apart for their order in time to show it.

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "verdict/rules.hpp"

namespace redcause {
namespace {

constexpr Time max_age = 30 * day;
/// How far from a failing base to look for a pass that disproves it.
constexpr Position commits_checked = 20;
constexpr int max_runs_searched = 60;

struct Drift {
  std::vector<Occurrence> witnesses;
  Time since = 0;
  Position newest_base = 0;
};

/// The fewest of the latest failures that span the accused's base, and include one on a base that had passed.
std::optional<Drift> find_drift(Dossier& dossier) {
  const auto& accused = dossier.accused;
  Drift drift;
  bool broke_a_passing_base = false;
  for (const auto& other : dossier.record().others) {
    const auto age = accused.facts.time - other.time;
    if (age < 0 || age > max_age || other.close || other.chance > 0 ||
        std::abs(other.position - accused.base) > whole_chain)
      continue;
    drift.witnesses.push_back(other);
    drift.since = other.time;
    drift.newest_base = std::max(drift.newest_base, other.position);
    broke_a_passing_base = broke_a_passing_base || other.broke;
    if (broke_a_passing_base && drift.newest_base >= accused.base &&
        Dossier::parties(drift.witnesses) >= (dossier.close() ? 3 : 2)) {
      return drift;
    }
  }
  return std::nullopt;
}

/// Whether some PR passed on a base in this stretch, after the drift had begun and before the accused ran.
bool pull_passed_on(Dossier& dossier, const Drift& drift, Position top) {
  bool passed = false;
  dossier.history.walk_commits(
      Lane::pull, dossier.family, top, top - commits_checked, [&](Position position, auto runs) {
        std::map<std::string_view, std::vector<RunFacts>> by_head;
        for (const auto& run : runs) {
          if (run.time > drift.since + hour && run.started <= dossier.accused.facts.started)
            by_head[run.commit].push_back(run);
        }
        passed = std::ranges::any_of(by_head, [&](const auto& head) {
          return dossier.lookout.in(position, head.second).clear() && dossier.is_innocent_pass(head.second.front());
        });
        return !passed;
      });
  return passed;
}

/// Trunk's first pass since the drift began.
Sighting next_trunk_pass(Dossier& dossier, const Drift& drift) {
  Sighting found;
  int searched = 0;
  dossier.history.walk_time(true, dossier.family, drift.since, drift.since + max_age, [&](const RunFacts& run) {
    const bool may_pass =
        dossier.lookout.in(run) == State::pass && std::abs(run.position - drift.newest_base) < whole_chain;
    if (may_pass) found = dossier.lookout.at(dossier.family, run.position);
    return !found.clear() && ++searched < max_runs_searched;
  });
  return found.clear() ? found : Sighting{};
}

}  // namespace

std::optional<Decision> by_drift(Dossier& dossier) {
  if (dossier.accused.base == 0 || dossier.on_trunk() || dossier.failure.kind == Kind::opaque) return std::nullopt;
  const auto drift = find_drift(dossier);
  if (!drift) return std::nullopt;
  const auto mended = next_trunk_pass(dossier, *drift);
  const auto near_base = std::min(dossier.accused.base + commits_checked / 2, drift->newest_base);
  if ((mended.clear() && mended.position <= drift->newest_base) ||
      pull_passed_on(dossier, *drift, drift->newest_base) ||
      (near_base < drift->newest_base && pull_passed_on(dossier, *drift, near_base))) {
    return std::nullopt;
  }

  Decision decision{
      .label = Label::upstream,
      .reason = Reason::environment,
      .action = Action::wait,
      .provisional = true,
      .explanation =
          "Independent changes fail in the same way on bases that once passed, and none has passed there since."};
  for (const auto& witness : drift->witnesses) decision.evidence.push_back(witness.run_id);
  if (const auto fix = mended.clear() ? dossier.history.commit_at(mended.position) : std::nullopt) {
    decision.reason = Reason::stale_base;
    decision.action = Action::rebase;
    decision.rebase_onto = fix->sha;
    decision.explanation += fmt::format(" Trunk passes from {}.", backticked(short_sha(fix->sha)));
    decision.evidence.insert(decision.evidence.begin(), mended.runs.front());
  }
  return decision;
}

}  // namespace redcause
