#include "verdict/observations.hpp"

#include <algorithm>
#include <set>

#include "verdict/flake_observations.hpp"

namespace redcause {
namespace {

Occurrence occurrence_of(const TestedChange& tested, const Failure& failure, Course course) {
  const auto& facts = tested.facts;
  return {.identity = identity_of(failure, tested.run.repo),
          .details = failure.details,
          .run = facts.key,
          .run_id = facts.id,
          .time = facts.time,
          .lane = facts.lane,
          .pr = facts.pr,
          .commit = hash_of(facts.commit),
          .family = facts.family,
          .position = facts.position,
          .party = tested.party,
          .trust = facts.trust,
          .course = course};
}

bool repeats(FailureContext& failure) {
  return failure.attempts.failed.size() > 1 || !failure.repeats_elsewhere().empty();
}

/// From other occurrences this reads only who had them and whether they recovered. Neither depends on any occurrence,
/// so judgements cannot feed back into each other.
Course course_of(FailureContext& failure) {
  if (!failure.attempts.passed.empty()) return Course::recovered;
  if (failure.on_trunk()) {
    if (failure.isolated()) return Course::isolated;
    return failure.before().clear() ? Course::began : Course::unknown;
  }
  const auto& base = failure.at_base();
  if (base.fails()) return Course::unknown;
  if (failure.close || repeats(failure)) return base.state == State::pass ? Course::broken_by_pull : Course::unknown;
  // A draft that fails many tests says nothing of any one of them.
  if (failure.context.has_many_failures()) return Course::unknown;
  const bool trunk_lacks_it = base.clear() || (failure.before_base().clear() && !failure.after_base().fails());
  return trunk_lacks_it || failure.tested.base == 0 ? Course::once : Course::unknown;
}

bool is_new(FailureContext& failure) {
  const auto earlier = [&](const Occurrence& other) {
    return moment_of(other.time, other.run_id) < moment_of(failure.run.time, failure.run.id);
  };
  const auto earlier_here = [&](const Occurrence& own) { return earlier(own) && own.family == failure.run.family; };
  return failure.attempts.failed_before == 0 && std::ranges::none_of(failure.occurrences().others, earlier) &&
         std::ranges::none_of(failure.occurrences().own, earlier_here);
}

/// A job's starting odds come from failures with no other evidence: new ones, in code that the change left alone.
void add_new_failure(FailureContext& failure, Course course, std::vector<NewFailure>& to) {
  if (failure.close || !failure.run.trusted()) return;
  const bool went_away = course == Course::recovered || course == Course::isolated;
  const bool stayed =
      !went_away && (failure.on_trunk() ? course == Course::began && (failure.after().fails() || repeats(failure))
                                        : !failure.at_base().fails() && repeats(failure));
  if ((!went_away && !stayed) || !is_new(failure)) return;
  const auto sort = sort_of(failure.failure);
  if (const auto found = std::ranges::find(to, sort, &NewFailure::sort); found != to.end()) {
    found->stayed = found->stayed || stayed;
  } else {
    to.push_back({failure.run.family, sort, failure.run.time, failure.run.id, stayed});
  }
}

std::optional<TrunkFailure> place_in_window(FailureContext& failure) {
  const auto& run = failure.run;
  // A summary job opens no window of its own; the jobs that it sums up do.
  if (failure.failure.nameless && failure.tested.run.summary) return std::nullopt;
  if (!failure.on_trunk() || run.position <= 0 || !failure.lookup.at(run.family, run.position).fails())
    return std::nullopt;
  return TrunkFailure{.identity = failure.identity,
                      .family = run.family,
                      .position = run.position,
                      .run_id = run.id,
                      .opens = !failure.before().fails(),
                      .last_good = failure.before().clear() ? failure.before().position : 0,
                      .fixed_by = failure.after().clear() ? failure.after().position : 0};
}

}  // namespace

void add_observations(FailureContext& failure, Judgement& to) {
  const auto course = course_of(failure);
  // A summary job prints the same words whatever failed.
  const bool says_nothing =
      failure.failure.nameless || (failure.tested.run.summary && failure.failure.kind == Kind::opaque);
  if (!says_nothing || failure.failure.kind == Kind::timeout) {
    auto& occurrence = to.occurrences.emplace_back(occurrence_of(failure.tested, failure.failure, course));
    occurrence.close = failure.close && !failure.on_trunk();
    add_flake_failure(failure, course, to);
  }
  if (auto placed = place_in_window(failure)) to.trunk_failures.push_back(std::move(*placed));
  add_new_failure(failure, course, to.new_failures);
}

void add_recovered(RunContext& context, const Scan& scan, Judgement& to) {
  std::set<Hash> seen;
  for (const auto& occurrence : to.occurrences) seen.insert(occurrence.identity);
  for (const auto& failure : scan.recovered) {
    auto occurrence = occurrence_of(context.tested, failure, Course::recovered);
    if (!seen.insert(occurrence.identity).second) continue;
    to.occurrences.push_back(std::move(occurrence));
    add_recovered_flake(context, failure, to);
  }
}

}  // namespace redcause
