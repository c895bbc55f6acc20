#include "verdict/certain_rules.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "scan/extract/identity.hpp"
#include "verdict/experiments.hpp"
#include "verdict/flake_record.hpp"
#include "verdict/likely.hpp"
#include "verdict/rulings.hpp"
#include "verdict/trunk_fix.hpp"

namespace redcause {
namespace {

/// How far from a landing trunk must be free of a failure for the landing to be its cause.
constexpr Position landing_margin = 3;
/// A test that has begun to fail on trunk this often is more likely flaky than broken each time.
constexpr int breakages_of_a_flake = 3;

Decision introduced(Reason reason, double blame, std::string explanation, std::vector<std::string> evidence = {}) {
  return {.label = Label::introduced,
          .reason = reason,
          .action = Action::fix,
          .blame = blame,
          .explanation = std::move(explanation),
          .evidence = std::move(evidence)};
}

Decision proven(Label label, Reason reason, std::string explanation, std::vector<std::string> evidence) {
  return {.label = label,
          .reason = reason,
          .action = Action::none,
          .proven = true,
          .blame = 0,
          .explanation = std::move(explanation),
          .evidence = std::move(evidence)};
}

std::optional<Decision> by_conflict(FailureContext& failure) {
  if (failure.failure.kind != Kind::conflict) return std::nullopt;
  auto decision = introduced(Reason::merge_conflict, 1, "The change conflicts with trunk.");
  if (!failure.on_trunk()) decision.action = Action::rebase;
  return decision;
}

/// Two logs that both leave out why a test failed do not show that it failed alike.
void doubt_partial_details(FailureContext& failure, Decision& decision) {
  const auto& files = failure.tested.files;
  if (!decision.proven || decision.label != Label::upstream || !are_partial(failure.failure.details) ||
      failure.on_trunk() || (files && files->empty() && !failure.tested.files_missing) ||
      failure.only_documents_changed())
    return;
  make_only_likely(decision,
                   "The reason for this failure is missing, cut short or redacted, so trunk's may be another. "
                   "Logs that give it in full, or a run that passes, would prove it.");
}

std::optional<Decision> by_any_experiment(FailureContext& failure) {
  const auto& experiments = failure.tested.run.experiments;
  if (!experiments) return std::nullopt;
  const bool close = failure.close || names_a_changed_file(failure.failure, failure.tested.files);
  auto decision = by_experiment(*experiments, failure.failure, close);
  if (decision) doubt_partial_details(failure, *decision);
  return decision;
}

/// The decision of a trusted experiment with a clear result. Other experiments rank below what history proves.
std::optional<Decision> by_decisive_experiment(FailureContext& failure) {
  auto decision = by_any_experiment(failure);
  const bool decides =
      decision && decision->label != Label::unknown && is_trusted(failure.tested.run.experiments->source);
  return decides ? decision : std::nullopt;
}

std::optional<Decision> by_retry(FailureContext& failure) {
  const auto& passed = failure.attempts.passed;
  if (passed.empty()) return std::nullopt;
  if (!failure.close || failure.on_trunk() || !failure.occurrences().others.empty()) {
    auto decision = proven(Label::flaky, Reason::passed_on_retry, "The same code passed on another attempt.", {passed});
    if (failure.attempts.trunk_may_have_moved) {
      decision.action = Action::retry;
      make_only_likely(decision, "A rerun that passes would prove it.");
    }
    return decision;
  }
  auto decision = introduced(Reason::new_flake, 0.8,
                             "It comes and goes, but only with this change, which touches the failing code.", {passed});
  decision.provisional = true;
  return decision;
}

std::optional<Decision> by_reverted_landing(FailureContext& failure) {
  if (failure.failure.nameless || failure.failure.transient) return std::nullopt;
  const auto first_between = [&](Position from, Position to) {
    return failure.history.trunk_failures(failure.identity, from, to, 1);
  };
  for (const auto& landing : failure.tested.landings) {
    if (landing.reverted_by.empty()) continue;
    const auto during = first_between(landing.from, landing.until - 1);
    if (during.empty() || (failure.on_trunk() && during.front().position != landing.from)) continue;
    const auto& first = during.front();
    const auto gone_at = failure.history.fixed_by(failure.identity, first.family, first.position);
    if ((gone_at != 0 && gone_at < landing.until) || is_known_flake(failure) ||
        !first_between(landing.from - 1, landing.from - landing_margin).empty() ||
        !first_between(landing.until, landing.until + landing_margin).empty())
      continue;
    return introduced(Reason::reverted_landing, 0.95,
                      fmt::format("It appeared on trunk when this change landed as {}, and went when {} reverted that.",
                                  backticked(short_sha(landing.sha)), backticked(short_sha(landing.reverted_by))),
                      {first.run_id});
  }
  return std::nullopt;
}

/// Whether the base's only failure may be a known flake. That is no proof, since the change may have turned an
/// occasional failure into a constant one.
bool may_have_flaked_at_base(FailureContext& failure) {
  return may_be_chance(failure.failure) && failure.at_base().runs.size() == 1 && !failure.before_base().fails() &&
         !failure.after_base().fails() && is_known_flake(failure);
}

/// A change to the failing code can make a flaky test fail every time. So if trunk's failure may have been that flake,
/// the excuse is only likely.
void doubt_if_trunk_flaked(FailureContext& failure, Decision& decision) {
  if (!failure.close || failure.on_trunk() || !may_be_chance(failure.failure)) return;
  const bool between_passes =
      failure.at_base().runs.size() == 1 && failure.before_base().clear() && failure.after_base().clear();
  const bool comes_and_goes = std::ranges::count_if(failure.occurrences().others, [&](const Occurrence& other) {
                                return other.course == Course::began && other.family == failure.run.family;
                              }) >= breakages_of_a_flake;
  if (!between_passes && !comes_and_goes && !is_known_flake(failure)) return;
  make_only_likely(
      decision,
      "Trunk may only have flaked, and the change touches the failing code. A run that passes would prove it.");
}

/// Two assertions of one test can fail with the same words.
void doubt_another_line(FailureContext& failure, Decision& decision) {
  const auto& tested = failure.tested;
  if (!failure.at_base().at_another_line || tested.files_missing || may_have_moved(failure.failure, tested.files))
    return;
  make_only_likely(decision,
                   fmt::format("Trunk fails at another line than {}, though the change leaves that file alone. "
                               "A run that passes once trunk is fixed would prove it.",
                               backticked(failure.failure.position)));
}

std::optional<Decision> by_trunk(FailureContext& failure) {
  if (failure.failure.nameless) return std::nullopt;
  const auto& base = failure.at_base();
  if (base.fails_exactly() && !may_have_flaked_at_base(failure)) {
    auto decision = proven(Label::upstream, Reason::broken_at_base,
                           fmt::format("Trunk fails in the same way at {}.", failure.base_name()), base.runs);
    advise_on_breakage(failure, base.position, failure.run.family, decision);
    doubt_another_line(failure, decision);
    doubt_if_trunk_flaked(failure, decision);
    doubt_partial_details(failure, decision);
    return decision;
  }
  if (base.state >= State::pass || !failure.before_base().fails_exactly() || !failure.after_base().fails_exactly())
    return std::nullopt;
  auto decision = proven(Label::upstream, Reason::broken_around_base,
                         fmt::format("Trunk fails in the same way before and after {}.", failure.base_name()),
                         {failure.before_base().runs.front(), failure.after_base().runs.front()});
  advise_on_breakage(failure, failure.before_base().position, failure.run.family, decision);
  doubt_if_trunk_flaked(failure, decision);
  doubt_partial_details(failure, decision);
  return decision;
}

}  // namespace

std::optional<Decision> by_certain_rules(FailureContext& failure) {
  for (const auto rule : std::array{by_ruling, by_conflict, by_decisive_experiment, by_retry, by_reverted_landing,
                                    by_trunk, by_any_experiment}) {
    if (auto decision = rule(failure)) return decision;
  }
  return std::nullopt;
}

}  // namespace redcause
