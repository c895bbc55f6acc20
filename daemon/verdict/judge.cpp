#include "verdict/judge.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "verdict/markers.hpp"
#include "verdict/rules.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_evidence = 6;

Decision decide(Dossier& dossier) {
  static constexpr std::array rules{
      by_ruling,      by_nature,     by_retry,        by_reverted_landing, by_infrastructure,
      by_trunk,       by_other_base, by_flake_record, by_later_commits,    by_trunk_at_the_time,
      by_environment, by_drift,      by_outage};
  for (const auto rule : rules) {
    if (auto decision = rule(dossier)) return std::move(*decision);
  }
  return blame_or_unknown(dossier);
}

void settle_proof(Decision& decision) {
  static constexpr std::array proofs{Reason::broken_at_base, Reason::broken_around_base, Reason::passed_on_retry,
                                     Reason::ruled_flake,    Reason::ruled_breakage,     Reason::unstable_job,
                                     Reason::overruled};
  static constexpr std::array blames{0.95, 0.5, 0.01, 0.01};
  decision.blame = blames.at(static_cast<std::size_t>(decision.label));
  if (!excuses(decision.label)) return;
  decision.proven = std::ranges::count(proofs, decision.reason) > 0;
  if (decision.proven) return;
  decision.to_prove = decision.label == Label::flaky ? "A rerun that passes would prove it."
                                                     : "A run of this job on trunk at the base would prove it.";
}

Occurrence occurrence_of(const Accused& accused, Hash identity) {
  const auto& facts = accused.facts;
  return {.identity = identity,
          .run = facts.key,
          .run_id = facts.id,
          .time = facts.time,
          .lane = facts.lane,
          .pr = facts.pr,
          .commit = hash_of(facts.commit),
          .family = facts.family,
          .position = facts.position,
          .party = accused.party,
          .trust = facts.trust};
}

Occurrence occurrence_in(Dossier& dossier) {
  auto occurrence = occurrence_of(dossier.accused, dossier.identity);
  const auto& attempts = dossier.attempts;
  occurrence.close = dossier.close() && !dossier.on_trunk();
  if (!attempts.passed.empty()) {
    occurrence.chance = 2;
  } else if (dossier.on_trunk()) {
    occurrence.chance = dossier.isolated() ? 1 : 0;
  } else if (attempts.failed.size() > 1 || occurrence.close) {
    occurrence.broke = dossier.at_base().state == State::pass;
  } else if ((attempts.sibling_passed || attempts.absent_later) && !attempts.sibling_failed &&
             dossier.may_be_chance()) {
    occurrence.chance = attempts.absent_later || dossier.clear_around_base() ? 1 : 0;
  }
  return occurrence;
}

bool is_new(Dossier& dossier) {
  const auto time = dossier.accused.facts.time;
  return !dossier.failure.transient && !dossier.failure.nameless &&
         dossier.history.occurrences(dossier.identity, time - 1, time - 13 * week, 1).empty();
}

std::optional<TrunkFailure> place_in_window(Dossier& dossier) {
  const auto& facts = dossier.accused.facts;
  if (!dossier.on_trunk() || facts.position <= 0 || dossier.failure.nameless ||
      dossier.lookout.at(facts.family, facts.position).state != State::fail) {
    return std::nullopt;
  }
  return TrunkFailure{.identity = dossier.identity,
                      .family = facts.family,
                      .position = facts.position,
                      .run_id = facts.id,
                      .opens = dossier.before().state != State::fail,
                      .last_good = dossier.before().clear() ? dossier.before().position : 0,
                      .fixed_by = dossier.after().clear() ? dossier.after().position : 0};
}

void add_observations(Dossier& dossier, Judgement& to) {
  auto occurrence = occurrence_in(dossier);
  to.flaked = to.flaked || (occurrence.chance > 0 && dossier.accused.facts.trusted() && is_new(dossier));
  if (!dossier.failure.nameless || dossier.failure.kind == Kind::timeout)
    to.occurrences.push_back(std::move(occurrence));
  if (auto placed = place_in_window(dossier)) to.trunk_failures.push_back(std::move(*placed));
}

void add_recovered(const Accused& accused, const Scan& scan, Judgement& to) {
  for (const auto& failure : scan.recovered) {
    const auto identity = identity_of(failure, accused.run.repo);
    if (std::ranges::count(to.occurrences, identity, &Occurrence::identity) > 0) continue;
    to.occurrences.emplace_back(occurrence_of(accused, identity)).chance = 2;
  }
}

/// The worst of the failures' decisions, with advice that holds for all that are as bad.
Decision worst_of(const std::vector<JudgedFailure>& failures, History& history) {
  const auto badness = [](const JudgedFailure& one) { return std::pair{one.decision.label, one.decision.action}; };
  auto worst = std::ranges::min(failures, {}, badness).decision;
  const auto position = [&](const std::string& sha) {
    const auto commit = sha.empty() ? std::nullopt : history.commit(sha);
    return commit ? commit->position : 0;
  };
  for (const auto& [failure, decision] : failures) {
    worst.blame = std::max(worst.blame, decision.blame);
    if (excuses(worst.label)) {
      worst.proven = worst.proven && decision.proven;
      if (worst.to_prove.empty()) worst.to_prove = decision.to_prove;
      worst.provisional = worst.provisional || decision.provisional;
    } else if (decision.label == worst.label) {
      worst.provisional = worst.provisional && decision.provisional;
    }
    if (worst.action == Action::rebase && position(decision.rebase_onto) > position(worst.rebase_onto)) {
      worst.rebase_onto = decision.rebase_onto;
    }
  }
  return worst;
}

/// The runs of the same job on the same head. Any job can report more, so those have no say in a confirmed run.
std::vector<RunFacts> runs_beside(History& history, const RunFacts& facts) {
  auto runs = history.runs_on(facts.commit, facts.stem);
  std::erase_if(runs, [&](const RunFacts& other) { return facts.trusted() && !other.trusted(); });
  return runs;
}

void withhold_excuse(Verdict& verdict, Reason reason, std::string explanation) {
  if (!excuses(verdict.decision.label)) return;
  verdict.decision = {
      .reason = reason, .action = Action::wait, .provisional = true, .explanation = std::move(explanation)};
  if (reason == Reason::log_cut) verdict.decision.action = Action::retry;
}

bool hid_the_change(const JudgedFailure& judged, bool stopped_early) {
  const auto reason = judged.decision.reason;
  return reason == Reason::stale_base || (reason != Reason::passed_on_retry && reason != Reason::unstable_job &&
                                          (judged.failure.stops || stopped_early));
}

/// Failures from a log that only a job has sent stay on show, and count for no other run.
void keep_out_of_history(const StoredRun& stored, Judgement& judgement) {
  if (stored.in_history || !stored.facts.trusted()) return;
  judgement.flaked = false;
  judgement.trunk_failures.clear();
  for (auto& occurrence : judgement.occurrences) occurrence.lane = Lane::other;
}

}  // namespace

Judgement observe(History& history, const JudgeSettings& settings, const StoredRun& stored, const Scan& scan,
                  const std::vector<Failure>& failures) {
  const auto& facts = stored.facts;
  const Accused accused{history, stored.run, facts};
  Judgement result;
  const auto same_head = runs_beside(history, facts);
  for (std::size_t i = 0; i < failures.size(); ++i) {
    Dossier dossier{history, settings, accused, failures[i], facts.marks.at(i), same_head, failures.size()};
    add_observations(dossier, result);
  }
  add_recovered(accused, scan, result);
  keep_out_of_history(stored, result);
  return result;
}

Judgement judge(History& history, const JudgeSettings& settings, const StoredRun& stored, const Scan& scan,
                std::vector<Failure> failures) {
  const auto& run = stored.run;
  const auto& facts = stored.facts;
  const Accused accused{history, run, facts};
  Judgement result;
  Verdict verdict;
  const auto same_head = failures.empty() ? std::vector<RunFacts>{} : runs_beside(history, facts);
  for (std::size_t i = 0; i < failures.size(); ++i) {
    Dossier dossier{history, settings, accused, failures[i], facts.marks.at(i), same_head, failures.size()};
    auto decision = decide(dossier);
    settle_proof(decision);
    decision.evidence.resize(std::min(decision.evidence.size(), max_evidence));
    add_observations(dossier, result);
    verdict.failures.push_back({std::move(failures[i]), std::move(decision)});
  }
  add_recovered(accused, scan, result);
  keep_out_of_history(stored, result);
  if (verdict.failures.empty()) return result;

  verdict.decision = worst_of(verdict.failures, history);
  if (excuses(verdict.decision.label) && verdict.decision.reason != Reason::unstable_job &&
      std::ranges::none_of(same_head, [&](const RunFacts& other) {
        return other.green() && std::ranges::count(verdict.decision.evidence, other.id) > 0;
      })) {
    const auto doubt = scan.cut.empty() ? doubt_markers(history, settings, accused, scan, verdict) : scan.cut;
    if (!doubt.empty()) {
      withhold_excuse(verdict, Reason::log_cut, fmt::format("A failure may be missing, because {}.", doubt));
    }
  }
  if (!facts.trusted()) withhold_excuse(verdict, Reason::unconfirmed, "Only the job itself has reported this run.");
  verdict.masked = excuses(verdict.decision.label) && std::ranges::any_of(verdict.failures, [&](const auto& judged) {
                     return hid_the_change(judged, scan.stopped_early || run.cut_short);
                   });
  if (run.external) {
    verdict.decision = {.reason = Reason::external,
                        .explanation = "An outside system reported this check, so there is nothing to compare."};
    verdict.masked = false;
    for (auto& judged : verdict.failures) judged.decision = verdict.decision;
  } else if (auto overruled = by_overruling(history, run)) {
    settle_proof(*overruled);
    verdict.decision = *overruled;
    verdict.masked = false;
    for (auto& judged : verdict.failures) judged.decision = *overruled;
  }
  result.verdict = std::move(verdict);
  return result;
}

}  // namespace redcause
