#include "verdict/judge.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "verdict/accounting/accounting.hpp"
#include "verdict/certain_rules.hpp"
#include "verdict/flake_observations.hpp"
#include "verdict/likely.hpp"
#include "verdict/markers.hpp"
#include "verdict/observations.hpp"
#include "verdict/quarantine_cover.hpp"
#include "verdict/rulings.hpp"
#include "verdict/weighing.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_evidence = 6;
/// When this many known flakes fail at once and are nine in ten of the run's failures, the rest may share their cause.
constexpr std::size_t min_flakes_together = 10;

Decision decide(FailureContext& failure, std::size_t known_flakes = 0) {
  auto certain = by_certain_rules(failure);
  auto decision = certain ? std::move(*certain) : by_weighing(failure, known_flakes);
  std::vector<std::string> evidence;
  for (auto& run : decision.evidence) {
    if (evidence.size() < max_evidence && std::ranges::count(evidence, run) == 0) evidence.push_back(std::move(run));
  }
  decision.evidence = std::move(evidence);
  return decision;
}

void reconsider_beside_flakes(RunContext& context, std::vector<JudgedFailure>& failures) {
  const auto flakes = static_cast<std::size_t>(std::ranges::count_if(
      failures, [](const JudgedFailure& one) { return one.decision.reason == Reason::known_flake; }));
  if (flakes < min_flakes_together || flakes * 10 < failures.size() * 9) return;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    if (excuses(failures[i].decision.label)) continue;
    FailureContext failure{context, failures[i].failure, context.run.failure_keys.at(i)};
    failures[i].decision = decide(failure, flakes);
  }
}

/// The worst of the failures' decisions, with advice that holds for all that are as bad.
Decision worst_of(const std::vector<JudgedFailure>& failures, History& history) {
  const auto badness = [](const JudgedFailure& one) {
    return std::tuple{one.decision.label, one.decision.action, excuses(one.decision.label) ? 0 : -one.decision.blame};
  };
  auto worst = std::ranges::min_element(failures, {}, badness)->decision;
  worst.weights.clear();
  const auto position = [&](const std::string& sha) {
    const auto commit = sha.empty() ? std::nullopt : history.commit(sha);
    return commit ? commit->position : 0;
  };
  for (const auto& [failure, decision] : failures) {
    // One run's failures mostly share a cause, so their chances do not add up.
    worst.blame = std::max(worst.blame, decision.blame);
    if (excuses(worst.label)) {
      worst.provisional = worst.provisional || decision.provisional;
      worst.proven = worst.proven && decision.proven;
      if (worst.to_prove.empty()) worst.to_prove = decision.to_prove;
    } else if (decision.label == worst.label) {
      worst.provisional = worst.provisional && decision.provisional;
    }
    if (worst.action == Action::rebase && !worst.rebase_onto.empty() && decision.rebase_onto != worst.rebase_onto &&
        position(decision.rebase_onto) > position(worst.rebase_onto)) {
      worst.rebase_onto = decision.rebase_onto;
    }
  }
  return worst;
}

void withhold_excuse(Verdict& verdict, Reason reason, Action action, std::string explanation) {
  if (!excuses(verdict.decision.label)) return;
  verdict.decision = {.reason = reason, .action = action, .provisional = true, .explanation = std::move(explanation)};
  verdict.masked = false;
  verdict.not_run.clear();
}

/// Whether the excuse holds whatever else the log has: the whole job passed on another attempt, or is not relied on.
bool excuses_the_whole_job(RunContext& context, const Decision& decision) {
  const auto& experiments = context.tested.run.experiments;
  const bool rerun_passed = experiments && experiments->went_green && decision.label == Label::flaky &&
                            (decision.reason == Reason::passed_on_retry || decision.reason == Reason::flaked_at_base);
  return rerun_passed || decision.reason == Reason::unstable_job ||
         (decision.reason == Reason::passed_on_retry &&
          std::ranges::any_of(context.runs_on(context.run.commit), [&](const RunFacts& other) {
            return other.green() && other.shard == context.run.shard &&
                   std::ranges::count(decision.evidence, other.id) > 0;
          }));
}

/// An excuse must hold for the rest of the log too.
void check_excuse(RunContext& context, const Scan& scan, Verdict& verdict) {
  if (!excuses(verdict.decision.label) || excuses_the_whole_job(context, verdict.decision)) return;
  auto accounting = account_for(context.history, context.tested, scan, verdict.failures);
  if (accounting.missing.empty()) accounting.missing = doubt_markers(context, scan, verdict);
  if (!accounting.leftovers.empty()) {
    const Decision unexplained{
        .reason = Reason::new_lines,
        .provisional = true,
        .explanation =
            "The log has alarming lines that no green run prints, and that its excused failures do not explain."};
    for (auto& leftover : accounting.leftovers) verdict.failures.push_back({std::move(leftover), unexplained});
    verdict.decision = unexplained;
    return;
  }
  if (!accounting.difference.empty() && context.run.lane != Lane::trunk)
    make_only_likely(verdict.decision,
                     accounting.difference + " A run that passes once trunk is fixed would prove it.");
  verdict.not_run = std::move(accounting.not_run);
  const auto is_stale = [](const JudgedFailure& one) { return one.decision.reason == Reason::stale_base; };
  if (verdict.not_run.empty() && std::ranges::any_of(verdict.failures, is_stale))
    verdict.not_run = "The change has not been tested on a base where this job can pass.";
  verdict.masked = !verdict.not_run.empty();
  if (!accounting.missing.empty()) {
    withhold_excuse(verdict, Reason::log_cut, Action::retry,
                    fmt::format("A failure may be missing, because {}.", accounting.missing));
  }
}

void decide_all_alike(Verdict& verdict, const Decision& decision) {
  verdict = {.decision = decision, .failures = std::move(verdict.failures)};
  for (auto& judged : verdict.failures) judged.decision = decision;
}

/// Applies quarantine's decisions (`covers`, by failure index), unless the run turns out to have stopped early, which
/// only the whole run can show. Returns whether they were applied.
bool excuse_by_quarantine(RunContext& context, const Scan& scan, const std::map<std::size_t, Decision>& covers,
                          Verdict& verdict) {
  if (covers.empty()) return false;
  auto covered = verdict;
  for (const auto& [i, cover] : covers) covered.failures[i].decision = cover;
  covered.decision = worst_of(covered.failures, context.history);
  check_excuse(context, scan, covered);
  if (!covered.masked) {
    verdict = std::move(covered);
    return true;
  }
  for (const auto& [i, cover] : covers) explain_stopping_early(verdict.failures[i].decision);
  verdict.decision = worst_of(verdict.failures, context.history);
  return false;
}

/// `verdict` has its failures, each decided alone.
Verdict decide_run(RunContext& context, const Scan& scan, Verdict verdict,
                   const std::map<std::size_t, Decision>& covers) {
  reconsider_beside_flakes(context, verdict.failures);
  verdict.decision = worst_of(verdict.failures, context.history);
  if (context.tested.run.external) {
    decide_all_alike(verdict,
                     {.reason = Reason::external,
                      .explanation = "An outside system reported this check, so there is nothing to compare."});
  } else if (const auto overruled = by_overruling(context.history, context.tested.run)) {
    decide_all_alike(verdict, *overruled);
  } else {
    if (!excuse_by_quarantine(context, scan, covers, verdict)) check_excuse(context, scan, verdict);
    if (!context.run.trusted())
      withhold_excuse(verdict, Reason::unconfirmed, Action::wait, "Only the job itself has reported this run.");
  }
  return verdict;
}

/// If a trusted run's log came only from the job, its failures are still shown but are not evidence for other runs.
void keep_out_of_history(const StoredRun& stored, Judgement& judgement) {
  if (stored.in_history || !stored.facts.trusted()) return;
  judgement.new_failures.clear();
  judgement.trunk_failures.clear();
  for (auto& occurrence : judgement.occurrences) occurrence.lane = Lane::other;
}

}  // namespace

Judgement observe(History& history, const JudgeSettings& settings, const StoredRun& stored, const Scan& scan,
                  const std::vector<Failure>& failures) {
  const TestedChange tested{history, stored.run, stored.facts};
  RunContext context{history, settings, tested, failures.size()};
  Judgement result;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    FailureContext failure{context, failures[i], stored.facts.failure_keys.at(i)};
    add_observations(failure, result);
  }
  add_recovered(context, scan, result);
  keep_out_of_history(stored, result);
  finish_flake_failures(context, stored.in_history, result);
  return result;
}

Judgement judge(History& history, const JudgeSettings& settings, const StoredRun& stored, const Scan& scan,
                std::vector<Failure> failures) {
  const TestedChange tested{history, stored.run, stored.facts};
  RunContext context{history, settings, tested, failures.size()};
  Judgement result;
  Verdict verdict;
  std::map<std::size_t, Decision> covers;
  for (std::size_t i = 0; i < failures.size(); ++i) {
    FailureContext failure{context, failures[i], stored.facts.failure_keys.at(i)};
    auto decision = decide(failure);
    if (auto cover = by_quarantine(failure, scan, decision)) covers.emplace(i, std::move(*cover));
    add_observations(failure, result);
    verdict.failures.push_back({std::move(failures[i]), std::move(decision)});
  }
  add_recovered(context, scan, result);
  keep_out_of_history(stored, result);
  if (!verdict.failures.empty()) result.verdict = decide_run(context, scan, std::move(verdict), covers);
  finish_flake_failures(context, stored.in_history, result);
  return result;
}

}  // namespace redcause
