#include <algorithm>

#include <fmt/core.h>

#include "verdict/rules.hpp"

namespace redcause {
namespace {

/// Trunk's state on one side of the base, as far as the nearest pass or failure.
struct Side {
  Sighting found;
  Position bound = 0;  ///< The furthest commit whose witnesses count.
};

Side look_along(Dossier& dossier, int direction) {
  const auto base = dossier.accused.base;
  Side side{.bound = base + Position{direction} * dossier.settings.reach_commits};
  for (const auto& landing : dossier.accused.landings) {
    // Trunk with this change in it cannot vouch for it.
    if (direction > 0 && landing.from > base) side.bound = std::min(side.bound, landing.from - 1);
    if (direction < 0 && landing.until <= base) side.bound = std::max(side.bound, landing.until);
  }
  if (side.bound == base) return side;
  int doubts = 0;
  dossier.history.walk_commits(Lane::trunk, dossier.family, base + direction, side.bound, [&](Position at, auto runs) {
    auto here = dossier.lookout.in(at, runs);
    doubts += here.state == State::partly ? 1 : 0;
    if (here.state < State::pass && doubts < 2) return true;
    side.bound = here.state == State::fail ? at : at - direction;
    side.found = std::move(here);
    return false;
  });
  return side;
}

/// A revert between a witness and the base may have been the fix. Returns the first commit after any such.
Position after_last_revert(Dossier& dossier, Position from) {
  for (const auto& [commit, position] : dossier.history.reverts_between(from + 1, dossier.accused.base)) {
    const auto reverted = dossier.history.commit(commit.reverts);
    if (!reverted || reverted->position <= from || reverted->position > position) return position;
  }
  return from;
}

std::string base_name(const Dossier& dossier) {
  return fmt::format("{} {}", dossier.on_trunk() ? "the parent" : "the base",
                     backticked(short_sha(dossier.accused.base_sha)));
}

std::optional<Decision> flaky_rather_than_broken(Dossier& dossier) {
  // One failure on trunk between passes shows only what a flake's record already does.
  if (!dossier.may_be_chance()) return std::nullopt;
  const auto base = dossier.accused.base;
  const auto reach = dossier.settings.reach_commits;
  if (dossier.at_base().runs.size() > 1 || !dossier.lookout.nearest(dossier.family, base - 1, base - reach).clear()) {
    return std::nullopt;
  }
  if (dossier.lookout.nearest(dossier.family, base + 1, base + reach).state == State::fail && !dossier.on_trunk()) {
    return std::nullopt;
  }
  return dossier.record().events >= 2 ? by_flake_record(dossier) : std::nullopt;
}

std::optional<Decision> by_state_at_base(Dossier& dossier) {
  const auto& base = dossier.at_base();
  if (base.state == State::both) {
    if (dossier.attempts.failed.size() > (dossier.close() ? 1U : 2U)) return std::nullopt;
    return Decision{.label = Label::flaky,
                    .reason = Reason::flaked_at_base,
                    .action = Action::retry,
                    .explanation = fmt::format("It failed and then passed at {}.", base_name(dossier)),
                    .evidence = base.runs};
  }
  if (auto flaky = flaky_rather_than_broken(dossier)) return flaky;
  return upstream_at(dossier, base.position, dossier.family,
                     {.reason = Reason::broken_at_base,
                      .explanation = fmt::format("Trunk fails in the same way at {}.", base_name(dossier)),
                      .evidence = base.runs});
}

class Witnesses {
public:
  explicit Witnesses(Dossier& dossier) : m_dossier{dossier}, m_base{dossier.accused.base} {}

  void add_trunk(Position position, Hash family, const std::vector<std::string>& runs) {
    if (m_trunk == 0 || std::abs(position - m_base) < std::abs(m_trunk - m_base)) {
      m_trunk = position;
      m_trunk_family = family;
    }
    m_just_broken = m_just_broken || (family == m_dossier.family && position < m_base && m_base - position <= 4);
    m_trunk_weight = std::min(m_trunk_weight + 2, 4);
    note(position);
    m_runs.insert(m_runs.end(), runs.begin(), runs.end());
  }

  void add_pull(const Occurrence& other) {
    m_pulls.push_back(other);
    note(other.position);
    m_runs.push_back(other.run_id);
  }

  [[nodiscard]] bool empty() const { return m_runs.empty(); }

  [[nodiscard]] std::optional<Decision> decide() const {
    const auto kind = m_dossier.failure.kind;
    const bool alike_by_accident = kind == Kind::lint || kind == Kind::opaque || m_dossier.failure.tier != Tier::cause;
    int needed = m_before && m_after && !alike_by_accident ? 1 : 2;
    needed += (m_dossier.close() ? 2 : 0) + (m_dossier.record().fragile && !m_just_broken ? 2 : 0);
    if (m_trunk_weight + Dossier::parties(m_pulls) < needed || (alike_by_accident && !m_before)) return std::nullopt;
    return upstream_at(
        m_dossier, m_trunk, m_trunk_family,
        {.reason = Reason::others_fail_alike,
         .provisional = true,
         .explanation =
             fmt::format("This job has no result at {}, but {} on or near it {} in the same way.", base_name(m_dossier),
                         counted(std::ssize(m_runs), "independent run"), m_runs.size() == 1 ? "fails" : "fail"),
         .evidence = m_runs});
  }

private:
  void note(Position position) {
    m_before = m_before || position <= m_base;
    m_after = m_after || position >= m_base;
  }

  Dossier& m_dossier;
  Position m_base;
  Position m_trunk = 0;
  Hash m_trunk_family = 0;
  int m_trunk_weight = 0;
  bool m_before = false, m_after = false;
  bool m_just_broken = false;  // This job failed on trunk a few commits before the base.
  std::vector<Occurrence> m_pulls;
  std::vector<std::string> m_runs;
};

/// Then the failure is that configuration's own, and says nothing of this one.
bool fails_where_this_job_passes(Dossier& dossier, Hash sibling, Position from, Position to) {
  return std::ranges::any_of(dossier.record().others, [&](const Occurrence& other) {
    if (other.lane != Lane::trunk || other.family != sibling || other.position < from || other.position > to)
      return false;
    const auto own = dossier.lookout.at(dossier.family, other.position).state;
    return own == State::pass || own == State::partly;
  });
}

/// The commit from which trunk passes again, or 0. A fix that was soon undone does not count.
Position lasting_fix(Dossier& dossier, Hash family, Position position) {
  constexpr int max_relapses = 4;
  auto fix = dossier.history.fixed_by(dossier.identity, family, position);
  for (int i = 0; fix != 0 && i < max_relapses; ++i) {
    const auto later =
        dossier.history.trunk_failures(dossier.identity, fix + 1, fix + dossier.settings.reach_commits, 4);
    const auto relapse = std::ranges::find(later, family, &TrunkFailure::family);
    if (relapse == later.end()) break;
    fix = dossier.history.fixed_by(dossier.identity, family, relapse->position);
  }
  return fix;
}

std::optional<Decision> by_neighbours(Dossier& dossier) {
  auto before = look_along(dossier, -1);
  const auto after = look_along(dossier, +1);
  if (before.found.state == State::fail && after.found.state == State::fail) {
    auto evidence = before.found.runs;
    evidence.insert(evidence.end(), after.found.runs.begin(), after.found.runs.end());
    return upstream_at(
        dossier, before.found.position, dossier.family,
        {.reason = Reason::broken_around_base,
         .explanation = fmt::format("Trunk fails in the same way before and after {}.", base_name(dossier)),
         .evidence = std::move(evidence)});
  }

  const auto& others = dossier.record().others;
  const auto in_reach = [&](const Occurrence& other) {
    return other.position >= before.bound && other.position <= after.bound;
  };
  if (before.found.state != State::fail && after.found.state != State::fail && std::ranges::none_of(others, in_reach)) {
    return std::nullopt;
  }
  before.bound = after_last_revert(dossier, before.bound);

  Witnesses witnesses{dossier};
  for (const auto& found : {before.found, after.found}) {
    if (found.state == State::fail && found.position >= before.bound) {
      witnesses.add_trunk(found.position, dossier.family, found.runs);
    }
  }
  const auto add_others = [&](bool same_family) {
    for (const auto& other : others) {
      if (!in_reach(other) || other.chance == 2 || (other.family == dossier.family) != same_family) continue;
      if (!same_family && fails_where_this_job_passes(dossier, other.family, before.bound - 1, after.bound + 1))
        continue;
      if (other.lane == Lane::pull && !other.close) witnesses.add_pull(other);
      if (other.lane == Lane::trunk && !same_family) witnesses.add_trunk(other.position, other.family, {other.run_id});
    }
  };
  add_others(true);
  if (auto decision = witnesses.decide()) return decision;
  add_others(false);
  return witnesses.decide();
}

}  // namespace

Decision upstream_at(Dossier& dossier, Position position, Hash family, Decision decision) {
  decision.label = Label::upstream;
  decision.action = Action::wait;
  if (position == 0) return decision;
  if (const auto broken = dossier.history.commit_at(position)) {
    decision.broken_at = broken->sha;
    decision.broken_in = family;
  }
  const auto fixed_by = lasting_fix(dossier, family, position);
  const auto fix = fixed_by != 0 ? dossier.history.commit_at(fixed_by) : std::nullopt;
  if (!fix) return decision;
  decision.explanation += fmt::format(" Trunk passes again from {}.", backticked(short_sha(fix->sha)));
  decision.action = dossier.on_trunk() ? Action::none : Action::rebase;
  if (!dossier.on_trunk()) decision.rebase_onto = fix->sha;
  return decision;
}

std::optional<Decision> by_trunk(Dossier& dossier) {
  const auto& accused = dossier.accused;
  if (accused.base == 0 || accused.is_inside(accused.base, 0)) return std::nullopt;
  const auto state = dossier.at_base().state;
  if (state == State::pass) return std::nullopt;
  return state > State::pass ? by_state_at_base(dossier) : by_neighbours(dossier);
}

std::optional<Decision> by_other_base(Dossier& dossier) {
  const auto& other = dossier.attempts.passed_elsewhere;
  // If the base passes too, it is the two together that fail, and that is the author's to mend.
  if (!other || dossier.close() || dossier.at_base().clear()) return std::nullopt;
  Decision decision{.label = Label::upstream,
                    .reason = Reason::passed_on_other_base,
                    .action = Action::wait,
                    .provisional = true,
                    .explanation = "The same head passed on another base.",
                    .evidence = {other->id}};
  if (other->position > dossier.accused.base && other->position - dossier.accused.base < whole_chain) {
    decision.action = Action::none;
  }
  return decision;
}

}  // namespace redcause
