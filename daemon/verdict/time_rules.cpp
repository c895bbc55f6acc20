// Rules that order runs by their start, for failures that have no place on trunk.

#include <algorithm>

#include <fmt/core.h>

#include "verdict/rules.hpp"

namespace redcause {
namespace {

/// A nightly trunk run is still the latest word after a weekend.
constexpr Time max_age = 3 * day;
constexpr int max_runs_searched = 150;

bool is_at_or_before(Position position, Position other) {
  return position > 0 && position <= other && other - position < whole_chain;
}

/// The runs next to this one in time that failed alike, up to a pass on each side.
class Streak {
public:
  explicit Streak(Dossier& dossier) : m_dossier{dossier} {
    const auto start = dossier.accused.facts.started;
    for (const auto& [from, to] : {std::pair{start, start - max_age}, {start + 1, start + max_age}}) {
      int searched = 0;
      dossier.history.walk_time(false, dossier.family, from, to,
                                [&](const RunFacts& run) { return take(run) && ++searched < max_runs_searched; });
    }
    // A witness on a base that passes elsewhere has only broken it by itself.
    if (oldest_pass != 0) {
      std::erase_if(witnesses,
                    [&](const Occurrence& other) { return !is_at_or_before(other.position, oldest_pass - 1); });
    }
    // If this change was the first to fail, it may have landed unannounced, and the others have it from trunk.
    if (std::ranges::none_of(witnesses, [&](const Occurrence& other) {
          return other.time <= dossier.accused.facts.time || is_at_or_before(other.position, dossier.accused.base);
        })) {
      witnesses.clear();
    }
  }

  std::vector<Occurrence> witnesses;
  Position oldest_pass = 0;  ///< Passes on bases newer than this run's do not end the streak.
  std::string oldest_pass_run;

private:
  bool take(const RunFacts& run) {
    const auto& accused = m_dossier.accused;
    if (run.commit == accused.run.commit) return true;
    const auto state = m_dossier.lookout.in(run);
    if (state == State::fail) {
      const auto& others = m_dossier.record().others;
      const auto other = std::ranges::find(others, run.id, &Occurrence::run_id);
      if (other != others.end() && !other->close && other->chance < 2 && other->position >= 0)
        witnesses.push_back(*other);
      return true;
    }
    const bool would_show_it = run.shard == accused.facts.shard || m_dossier.lookout.named_as_passed(run);
    if (state != State::pass || !would_show_it) return true;
    const bool is_newer = accused.base != 0 && is_at_or_before(accused.base + 1, run.position);
    if ((is_newer && oldest_pass != 0 && run.position >= oldest_pass) || !m_dossier.is_innocent_pass(run) ||
        another_shard_fails(run))
      return true;
    if (!is_newer) return false;
    oldest_pass = run.position;
    oldest_pass_run = run.id;
    return true;
  }

  /// Tests move between shards, so this one's pass may only mean that another has the test.
  bool another_shard_fails(const RunFacts& run) const {
    return run.shard != 0 &&
           std::ranges::any_of(m_dossier.history.runs_on(run.commit, run.stem), [&](const RunFacts& other) {
             return other.trusted() && other.family == run.family && other.shard != run.shard &&
                    m_dossier.lookout.in(other) == State::fail;
           });
  }

  Dossier& m_dossier;
};

/// Whether a trunk commit is on the PR's target, and was not undone by a revert before the push.
bool may_be_in_its_base(Dossier& dossier, Position position) {
  if (position <= 0) return true;
  const auto& accused = dossier.accused;
  const auto change = dossier.history.change(accused.facts.pr, accused.run.commit);
  const auto commit = dossier.history.commit_at(position);
  if (change && commit && !change->branch.empty() && change->branch != commit->branch) return false;
  return std::ranges::none_of(dossier.history.reverts_between(position + 1, position + dossier.settings.reach_commits),
                              [&](const PlacedCommit& revert) {
                                const auto reverted = dossier.history.commit(revert.commit.reverts);
                                return revert.commit.time <= accused.pushed &&
                                       (!reverted || is_at_or_before(reverted->position, position));
                              });
}

/// Trunk's last word on the failure, among runs that started by then.
std::optional<RunFacts> trunk_failing_at(Dossier& dossier, Time time) {
  std::optional<RunFacts> failing;
  std::string commit;
  bool passed = false;
  dossier.history.walk_time(true, dossier.family, time, time - max_age, [&](const RunFacts& run) {
    if (passed && run.commit != commit) return false;
    const auto state = dossier.lookout.in(run);
    if (state == State::fail) failing = run;
    passed = passed || state == State::pass;
    commit = run.commit;
    return !failing;
  });
  return failing;
}

/// Trunk may pass again, but PRs on old bases keep its failure for days.
std::optional<Decision> by_lingering_breakage(Dossier& dossier) {
  const auto& facts = dossier.accused.facts;
  const auto& others = dossier.record().others;
  const auto lasting = [](const Occurrence& other) { return other.chance == 0 && !other.close && !other.broke; };
  const auto trunk = std::ranges::find_if(others, [&](const Occurrence& other) {
    return lasting(other) && other.lane == Lane::trunk && other.time < facts.started &&
           facts.started - other.time < week;
  });
  const auto pull = std::ranges::find_if(others, [&](const Occurrence& other) {
    return lasting(other) && other.lane == Lane::pull && std::abs(facts.started - other.time) < day;
  });
  if (trunk == others.end() || pull == others.end() || !may_be_in_its_base(dossier, trunk->position))
    return std::nullopt;
  return upstream_at(
      dossier, std::max<Position>(trunk->position, 0), trunk->family,
      {.reason = Reason::broken_at_the_time,
       .provisional = true,
       .explanation =
           "The base is not known, but trunk had this failure shortly before, and an independent PR still has it.",
       .evidence = {trunk->run_id, pull->run_id}});
}

}  // namespace

std::optional<Decision> by_trunk_at_the_time(Dossier& dossier) {
  const auto& accused = dossier.accused;
  if (accused.base != 0 || dossier.on_trunk() || dossier.close() || dossier.failure.kind == Kind::opaque)
    return std::nullopt;
  const auto& record = dossier.record();
  if (record.fragile || std::ranges::count(record.others, Lane::trunk, &Occurrence::lane) == 0) return std::nullopt;
  for (const auto time : {accused.facts.started, accused.pushed}) {
    const auto run = trunk_failing_at(dossier, time);
    if (!run || accused.is_inside(run->position, run->time) || !may_be_in_its_base(dossier, run->position)) continue;
    if (run->position > 0 && dossier.lookout.at(dossier.family, run->position).state != State::fail) continue;
    return upstream_at(
        dossier, std::max<Position>(run->position, 0), dossier.family,
        {.reason = Reason::broken_at_the_time,
         .provisional = true,
         .explanation = "The base is not known, but trunk's latest run at the time fails in the same way.",
         .evidence = {run->id}});
  }
  return by_lingering_breakage(dossier);
}

std::optional<Decision> by_environment(Dossier& dossier) {
  const int needed = dossier.close() || dossier.failure.kind == Kind::opaque ? 3 : 2;
  auto recent = dossier.record().others;
  std::erase_if(recent, [&](const Occurrence& other) {
    return other.family != dossier.family || other.close || other.chance == 2 ||
           std::abs(other.time - dossier.accused.facts.time) > max_age + day;
  });
  if (Dossier::parties(recent) < needed) return std::nullopt;
  const Streak streak{dossier};
  if (Dossier::parties(streak.witnesses) < needed) return std::nullopt;

  Decision decision{
      .label = Label::upstream,
      .reason = Reason::environment,
      .action = Action::wait,
      .provisional = true,
      .explanation = "Independent runs at the same time fail in the same way, and none passes in between."};
  for (const auto& witness : streak.witnesses) decision.evidence.push_back(witness.run_id);
  if (const auto newer = streak.oldest_pass != 0 ? dossier.history.commit_at(streak.oldest_pass) : std::nullopt) {
    decision.reason = Reason::stale_base;
    decision.action = dossier.on_trunk() ? Action::none : Action::rebase;
    decision.explanation =
        fmt::format("Independent changes on old bases fail in the same way, and bases from {} on pass.",
                    backticked(short_sha(newer->sha)));
    decision.evidence.insert(decision.evidence.begin(), streak.oldest_pass_run);
    if (!dossier.on_trunk()) decision.rebase_onto = newer->sha;
  }
  return decision;
}

}  // namespace redcause
