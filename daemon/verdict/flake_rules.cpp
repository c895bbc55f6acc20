#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "verdict/rules.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_attempts_excused = 3;
constexpr std::size_t max_failures_excused = 20;
/// The chance that a flake fails again on its own retry.
constexpr double repeat_chance = 0.3;
constexpr double sibling_pass_factor = 0.3;
/// Keeps a job's first few runs from making a rate look certain.
constexpr std::int64_t min_runs = 16;

double prior_of(const Dossier& dossier) {
  const auto& settings = dossier.settings;
  if (dossier.failure.nameless) return settings.prior_nameless_timeout;
  const std::array priors{settings.prior_close, settings.prior_near, settings.prior_far};
  return priors.at(static_cast<std::size_t>(dossier.related)) *
         (dossier.attempts.sibling_passed ? sibling_pass_factor : 1);
}

/// The chance that the change causes the failure, as opposed to the flake that its record shows.
double risk_of(Dossier& dossier) {
  const auto& record = dossier.record();
  const auto& facts = dossier.accused.facts;
  const auto runs = dossier.history.volume(dossier.family, record.since, facts.time).runs / std::max(facts.shards, 1);
  const auto events = record.events;
  const auto rate = std::min(events / static_cast<double>(std::max(runs, min_runs)) * events / (events + 1), 1.0);
  std::set<std::pair<Hash, Hash>> elsewhere;
  for (const auto& own : record.own) elsewhere.emplace(own.commit, own.family);
  elsewhere.erase({hash_of(facts.commit), facts.family});
  const auto likelihood = rate * std::pow(repeat_chance, dossier.attempts.failed.size() - 1) *
                          std::pow(std::max(rate, 0.1), elsewhere.size());
  const auto prior = prior_of(dossier);
  return prior / (prior + likelihood);
}

std::optional<Decision> outage(Dossier& dossier, int parties_needed) {
  std::vector<Occurrence> together;
  Decision decision{.label = Label::flaky,
                    .reason = Reason::outage,
                    .action = Action::retry,
                    .explanation = "This is an outage: unrelated runs met the same fault within the hour."};
  for (const auto& other : dossier.record().others) {
    if (std::abs(other.time - dossier.accused.facts.time) > hour) break;
    together.push_back(other);
    decision.evidence.push_back(other.run_id);
  }
  return Dossier::parties(together) >= parties_needed ? std::optional{decision} : std::nullopt;
}

/// A fault that others have met for hours, with no pass of this job since, will not pass on a retry.
std::optional<Decision> lasting_fault(Dossier& dossier) {
  const auto& facts = dossier.accused.facts;
  std::vector<Occurrence> earlier;
  Decision decision{
      .label = Label::upstream,
      .reason = Reason::environment,
      .action = Action::wait,
      .provisional = true,
      .explanation = "Unrelated runs have met the same infrastructure fault, and this job has not passed since."};
  for (const auto& other : dossier.record().others) {
    if (other.time > facts.time) continue;
    if (other.chance > 0 || facts.time - other.time > 3 * day || Dossier::parties(earlier) == 2) break;
    earlier.push_back(other);
    decision.evidence.push_back(other.run_id);
  }
  if (Dossier::parties(earlier) < 2 || earlier.back().time >= facts.started) return std::nullopt;
  bool passed = false;
  dossier.history.walk_time(false, dossier.family, facts.started, earlier.back().time, [&](const RunFacts& run) {
    passed = run.green();
    return !passed;
  });
  return passed ? std::nullopt : std::optional{decision};
}

/// One isolated failure on trunk may be a fault that was quickly mended, unless such flakes are this job's habit.
bool is_established(Dossier& dossier) {
  const auto& record = dossier.record();
  if (record.fragile) return false;
  if (!record.confirmed) return record.events > 1 && record.own.empty();
  if (record.events >= 1) return true;
  return record.isolated_on_trunk && dossier.failure.kind == Kind::test && !dossier.close() &&
         dossier.attempts.failed.size() == 1 && dossier.job_has_new_flakes();
}

}  // namespace

std::optional<Decision> by_retry(Dossier& dossier) {
  const auto& passed = dossier.attempts.passed;
  if (passed.empty()) return std::nullopt;
  if (dossier.close() && !dossier.on_trunk() && dossier.record().others.empty()) {
    return Decision{.label = Label::introduced,
                    .reason = Reason::new_flake,
                    .action = Action::fix,
                    .provisional = true,
                    .explanation = "It comes and goes, but only with this change, which touches the failing code.",
                    .evidence = {passed}};
  }
  return Decision{.label = Label::flaky,
                  .reason = Reason::passed_on_retry,
                  .action = Action::none,
                  .explanation = "The same code passed on another attempt.",
                  .evidence = {passed}};
}

std::optional<Decision> by_infrastructure(Dossier& dossier) {
  if (!dossier.failure.transient) return std::nullopt;
  if (auto shared = outage(dossier, 2)) return shared;
  if (touches_ci_or_dependencies(dossier.accused.files)) return std::nullopt;
  if (auto lasting = lasting_fault(dossier)) return lasting;
  if (!dossier.attempts.first) return std::nullopt;
  return Decision{.label = Label::flaky,
                  .reason = Reason::infrastructure,
                  .action = Action::retry,
                  .explanation = "This is a passing fault of the infrastructure, not of the code."};
}

std::optional<Decision> by_outage(Dossier& dossier) {
  const auto kind = dossier.failure.kind;
  if ((kind != Kind::infra && kind != Kind::opaque && kind != Kind::error) || dossier.close()) return std::nullopt;
  // Unrelated changes can each break a script and get the same complaint, but then it does not go away on a retry.
  const bool has_cleared = std::ranges::any_of(dossier.record().others, [&](const Occurrence& other) {
    return other.chance == 2 && std::abs(other.time - dossier.accused.facts.time) <= hour;
  });
  if (has_cleared && dossier.attempts.failed.size() <= max_attempts_excused) return outage(dossier, 1);
  return kind == Kind::infra ? outage(dossier, 2) : std::nullopt;
}

std::optional<Decision> by_flake_record(Dossier& dossier) {
  if (dossier.attempts.failed.size() > max_attempts_excused || dossier.failure_count > max_failures_excused) {
    return std::nullopt;
  }
  if (dossier.close() && dossier.attempts.failed.size() > 1) return std::nullopt;
  if (dossier.failure.nameless && !dossier.attempts.sibling_passed) return std::nullopt;
  const auto& record = dossier.record();
  if (!is_established(dossier) || risk_of(dossier) > dossier.settings.flake_risk) return std::nullopt;
  return Decision{.label = Label::flaky,
                  .reason = Reason::known_flake,
                  .action = Action::retry,
                  .provisional = true,
                  .explanation = fmt::format("It is a known flake: it came and went in {} without this change.",
                                             counted(std::ssize(record.event_runs), "other run")),
                  .evidence = record.event_runs};
}

std::optional<Decision> by_later_commits(Dossier& dossier) {
  // A line that no pattern knows may come from a check that never flakes, and whose fix cannot be recognised.
  const auto& failure = dossier.failure;
  if (failure.nameless || failure.kind == Kind::opaque || failure.kind == Kind::error || !dossier.isolated())
    return std::nullopt;
  return Decision{.label = Label::flaky,
                  .reason = Reason::passed_on_later_commits,
                  .action = Action::none,
                  .explanation = "The commits before and after it passed, and none of them looks like a fix.",
                  .evidence = dossier.after().runs};
}

}  // namespace redcause
