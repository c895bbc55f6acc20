#include "verdict/flake_observations.hpp"

#include <algorithm>
#include <set>

#include "base/sorted.hpp"
#include "verdict/flake_fix.hpp"
#include "verdict/rulings.hpp"

namespace redcause {
namespace {

constexpr int max_shards_counted = 10;

FlakeObservation observation_of(const RunContext& context, const Failure& failure, FlakeEvidence evidence) {
  const auto& run = context.run;
  const auto& repo = context.tested.run.repo;
  return {.failure = {.flake = flake_key(repo, failure),
                      .moment = moment_of(run.time, run.id),
                      .time = run.time,
                      .commit = hash_of(run.commit),
                      .position = run.position,
                      .family = run.family,
                      .shards = std::clamp(run.shards, 1, max_shards_counted),
                      .test = is_of_a_test(failure) ? test_key(failure.subject) : 0,
                      .tool = hash_of(tool_of(failure.pattern)),
                      .evidence = evidence},
          .identity = identity_of(failure, repo),
          .subject = failure.subject,
          .file = failure.file};
}

FlakeEvidence evidence_of(FailureContext& failure, Course course) {
  // A change to the failing code may be what makes it come and go.
  if (failure.close && !failure.on_trunk()) return FlakeEvidence::none;
  if (course == Course::recovered || course == Course::isolated) return FlakeEvidence::came_and_went;
  if (!may_be_chance(failure.failure) || course == Course::broken_by_pull) return FlakeEvidence::none;
  const bool unexplained = !failure.on_trunk() && !failure.at_base().fails() && !failure.context.has_many_failures();
  return course != Course::unknown || unexplained ? FlakeEvidence::may_be_flake : FlakeEvidence::none;
}

std::vector<Hash> ruled_signatures(History& history, const Failure& failure) {
  std::vector<Hash> names;
  if (!is_of_a_test(failure) || is_generic(failure)) return names;
  for (const auto& ruling : history.rulings()) {
    if (ruling.kind != RulingKind::flake) continue;
    if (const auto name = from_hex(ruling.signature).value_or(0); is_named_by(failure, name)) names.push_back(name);
  }
  return names;
}

void note_costs(std::string_view repo, Judgement& judgement) {
  if (!judgement.verdict) return;
  std::set<Hash> flaky;
  for (const auto& [failure, decision] : judgement.verdict->failures) {
    if (decision.label == Label::flaky) flaky.insert(identity_of(failure, repo));
  }
  for (auto& one : judgement.flakes) {
    if (flaky.contains(one.identity)) one.cost = FlakeCost::run;
  }
}

/// A test may fail in several ways in one run. The costliest stands for all.
void merge_by_flake(std::vector<FlakeObservation>& all) {
  std::ranges::sort(all, {}, [](const FlakeObservation& one) {
    return std::tuple{one.failure.flake, -static_cast<int>(one.cost), one.identity};
  });
  std::vector<FlakeObservation> merged;
  for (auto& one : all) {
    if (merged.empty() || merged.back().failure.flake != one.failure.flake) {
      merged.push_back(std::move(one));
      continue;
    }
    auto& kept = merged.back();
    kept.failure.evidence = std::max(kept.failure.evidence, one.failure.evidence);
    // Other runs read this field, so it must not depend on the sort order above, which depends on the verdict.
    kept.failure.tool = std::min(kept.failure.tool, one.failure.tool);
    kept.ruled_as.insert(kept.ruled_as.end(), one.ruled_as.begin(), one.ruled_as.end());
  }
  all = std::move(merged);
}

Time time_of_code(RunContext& context) {
  const auto& run = context.run;
  const auto commit = run.position > 0 ? context.history.commit_at(run.position) : std::nullopt;
  return commit ? std::min(commit->time, run.time) : run.time;
}

}  // namespace

void add_flake_failure(FailureContext& failure, Course course, Judgement& to) {
  auto& added = to.flakes.emplace_back(observation_of(failure.context, failure.failure, evidence_of(failure, course)));
  added.ruled_as = ruled_signatures(failure.history, failure.failure);
  if (!added.ruled_as.empty()) added.failure.evidence = std::max(added.failure.evidence, FlakeEvidence::may_be_flake);
}

void add_recovered_flake(RunContext& context, const Failure& failure, Judgement& to) {
  const bool close = context.run.lane != Lane::trunk && context.files.relatedness(failure) == Relatedness::close;
  to.flakes.emplace_back(observation_of(context, failure, close ? FlakeEvidence::none : FlakeEvidence::came_and_went))
      .cost = FlakeCost::recovered;
}

void finish_flake_failures(RunContext& context, bool in_history, Judgement& judgement) {
  auto& flakes = judgement.flakes;
  note_costs(context.tested.run.repo, judgement);
  merge_by_flake(flakes);
  for (auto& one : flakes) {
    if (!in_history) one.ruled_as.clear();
    sort_without_repeats(one.ruled_as);
    if (!in_history || context.run.lane == Lane::other) one.failure.evidence = FlakeEvidence::none;
  }
  std::erase_if(flakes, [](const FlakeObservation& one) {
    return one.failure.evidence == FlakeEvidence::none && one.cost == FlakeCost::none && one.ruled_as.empty();
  });
  Time code_time = 0;
  for (auto& one : flakes) {
    if (one.failure.evidence == FlakeEvidence::none) continue;
    if (code_time == 0) code_time = time_of_code(context);
    one.failure.code_time = code_time;
    measure_against_earlier(context.history, context.run.time - context.settings.flake_days * day, one.failure);
  }
}

}  // namespace redcause
