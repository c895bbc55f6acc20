#include <algorithm>

#include <fmt/core.h>

#include "verdict/evidence.hpp"

namespace redcause {
namespace {

bool is_witness(FailureContext& failure, const Occurrence& other) {
  return !other.close && other.course != Course::recovered && other.course != Course::isolated &&
         failure.is_alike(other);
}

/// A revert between a witness and the base may have been the fix. Returns the first commit after any such.
Position after_last_revert(FailureContext& failure, Position from) {
  for (const auto& [commit, position] : failure.history.reverts_between(from + 1, failure.tested.base)) {
    const auto reverted = failure.history.commit(commit.reverts);
    if (!reverted || reverted->position <= from || reverted->position > position) return position;
  }
  return from;
}

/// Whether `family` has the failure on a trunk commit where this job passed. The failure is then specific to that
/// configuration, and is no evidence here.
bool fails_where_this_job_passes(FailureContext& failure, Hash family, Position from, Position to) {
  return std::ranges::any_of(failure.occurrences().others, [&](const Occurrence& other) {
    if (other.lane != Lane::trunk || other.family != family || other.position < from || other.position > to)
      return false;
    const auto own = failure.lookup.at(failure.run.family, other.position).state;
    return own == State::pass || own == State::partly;
  });
}

/// Those who fail alike between trunk's nearest passes on each side of the base.
Witnesses witnesses_near_base(FailureContext& failure) {
  const auto bound = [&](const StateAtCommit& side, Position direction) {
    if (side.state == State::unseen) return failure.tested.base + direction * failure.context.settings.reach_commits;
    return side.fails() ? side.position : side.position - direction;
  };
  const auto from = bound(failure.before_base(), -1);
  const auto to = bound(failure.after_base(), +1);
  std::optional<Position> unreverted;
  Witnesses witnesses;
  for (const auto& other : failure.occurrences().others) {
    if (other.position < from || other.position > to || !is_witness(failure, other) || witnesses.has_party_of(other))
      continue;
    if (!unreverted) unreverted = after_last_revert(failure, from);
    const bool same_job = other.family == failure.run.family;
    if (other.position < *unreverted || (same_job && other.lane == Lane::trunk)) continue;
    if (same_job || !fails_where_this_job_passes(failure, other.family, from - 1, to + 1)) witnesses.add(other);
  }
  return witnesses;
}

void weigh_untested_base(FailureContext& failure, Weighing& weighing) {
  const auto& before = failure.before_base();
  const auto& after = failure.after_base();
  if (failure.at_base().state == State::unlisted && !before.fails()) {
    weighing.add({Sign::base_lacks_the_test,
                  fmt::format("Trunk passes at {}, and has no such test there.", failure.base_name()),
                  failure.at_base().runs});
  } else if (before.clear() && after.clear()) {
    weighing.add({Sign::trunk_passes_around_base,
                  fmt::format("Trunk does not have it before or after {}.", failure.base_name()),
                  {before.runs.front(), after.runs.front()}});
  }
  if (failure.failure.nameless) return;
  for (const auto* side : {&before, &after}) {
    if (!side->fails() || !failure.is_alike(side->likeness)) continue;
    if (side == &before && after_last_revert(failure, before.position) != before.position) continue;
    weighing.add({Sign::trunk_fails_near_base,
                  fmt::format("Trunk fails in the same way {} {}, where this job has no result.",
                              side == &before ? "before" : "after", failure.base_name()),
                  side->runs, 1, side->position, failure.run.family});
    break;
  }
  const auto witnesses = witnesses_near_base(failure);
  if (witnesses.count() == 0) return;
  const auto& all = witnesses.all();
  const auto trunk = std::ranges::find(all, Lane::trunk, &Occurrence::lane);
  // Once trunk's own failure has been weighed, more witnesses add little.
  const bool adds_much = witnesses.count() > 1 && weighing.find(Sign::trunk_fails_near_base) == nullptr;
  Clue clue{adds_much ? Sign::several_fail_near_base : Sign::one_fails_near_base,
            fmt::format("{} failed in the same way on or near {}, where this job has no result.", named(witnesses),
                        failure.base_name()),
            witnesses.runs()};
  if (trunk != all.end()) std::tie(clue.broken_at, clue.broken_in) = std::tie(trunk->position, trunk->family);
  weighing.add(std::move(clue));
}

/// Whether a trunk commit is on the PR's target, and was not undone by a revert before the push.
bool may_be_in_its_base(FailureContext& failure, Position position) {
  if (position <= 0) return true;
  auto& history = failure.history;
  const auto& tested = failure.tested;
  const auto commit = history.commit_at(position);
  if (commit && !tested.target.empty() && tested.target != commit->branch) return false;
  const auto reverts = history.reverts_between(position + 1, position + failure.context.settings.reach_commits);
  return std::ranges::none_of(reverts, [&](const PlacedCommit& revert) {
    const auto reverted = history.commit(revert.commit.reverts);
    return revert.commit.time <= tested.pushed && (!reverted || is_after(position + 1, reverted->position));
  });
}

/// The latest trunk run started by `time` that has the failure, or null if a later commit passed it.
const IndexedRun* trunk_failing_at(FailureContext& failure, Time time) {
  std::string_view passed_on;
  for (const auto& run : failure.context.trunk_runs_before(time)) {
    if (!passed_on.empty() && run.commit != passed_on) break;
    const auto state = failure.lookup.in(run);
    if (state == State::fail) return &run;
    if (state == State::pass) passed_on = run.commit;
  }
  return nullptr;
}

void weigh_unknown_base(FailureContext& failure, Weighing& weighing) {
  const auto& others = failure.occurrences().others;
  if (failure.on_trunk() || std::ranges::count(others, Lane::trunk, &Occurrence::lane) == 0) return;
  const auto family = failure.run.family;
  for (const auto time : {failure.run.started, failure.tested.pushed}) {
    const auto* run = trunk_failing_at(failure, time);
    if (run == nullptr || failure.tested.is_inside(run->position, run->time) ||
        !may_be_in_its_base(failure, run->position) ||
        !failure.is_alike(likeness(failure.failure.details, run->find(failure.identity)->details)) ||
        (run->position > 0 && !failure.lookup.at(family, run->position).fails()))
      continue;
    weighing.add({Sign::trunk_fails_at_the_time,
                  "The base is not known, but trunk's latest run at the time fails in the same way.",
                  {run->id},
                  1,
                  run->position,
                  family});
    return;
  }
  // Trunk may pass again, but PRs on old bases keep its failure for days.
  const auto lately = [&](Lane lane, Time span) {
    return std::ranges::find_if(others, [&](const Occurrence& other) {
      return other.lane == lane && is_witness(failure, other) && std::abs(failure.run.started - other.time) < span;
    });
  };
  const auto trunk = lately(Lane::trunk, week);
  const auto pull = lately(Lane::pull, day);
  if (trunk == others.end() || pull == others.end() || trunk->time > failure.run.started ||
      !may_be_in_its_base(failure, trunk->position))
    return;
  weighing.add({Sign::trunk_failed_lately,
                "The base is not known, but trunk had this failure shortly before, and another change still has it.",
                {trunk->run_id, pull->run_id},
                1,
                trunk->position,
                trunk->family});
}

}  // namespace

void weigh_trunk(FailureContext& failure, Weighing& weighing) {
  const auto& base = failure.at_base();
  if (failure.tested.base == 0) {
    weigh_unknown_base(failure, weighing);
  } else if (base.state == State::pass) {
    weighing.add({Sign::base_passed, fmt::format("Trunk does not have it at {}.", failure.base_name()), base.runs});
  } else if (base.state < State::pass) {
    weigh_untested_base(failure, weighing);
  } else if (base.fails() && base.likeness == Likeness::other_values && !failure.close && !failure.failure.nameless) {
    weighing.add({Sign::trunk_fails_similarly,
                  fmt::format("Trunk has this failure at {}, though with other values.", failure.base_name()),
                  base.runs, 1, base.position, failure.run.family});
  }
  // If the base passes too, it is the two together that fail, and that is the author's to mend.
  const auto* other = failure.attempts.passed_elsewhere;
  if (other != nullptr && !failure.close && !base.clear() && !failure.failure.nameless)
    weighing.add({Sign::passed_on_other_base, "The same head passed on another base.", {other->id}});
}

std::string named(const Witnesses& witnesses) {
  const auto pulls = std::ranges::count(witnesses.all(), Lane::pull, &Occurrence::lane);
  if (pulls == 0) return "Trunk";
  return (pulls < witnesses.count() ? "Trunk and " : "") + counted(pulls, "other change");
}

}  // namespace redcause
