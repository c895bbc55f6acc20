#include "verdict/weighing.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "verdict/evidence.hpp"
#include "verdict/flake_record.hpp"
#include "verdict/trunk_fix.hpp"

namespace redcause {
namespace {

/// With no log, the job's starting odds are all there is, and that is too little to reassure anyone.
constexpr double min_blame_without_log = 0.2;

constexpr std::string_view by_rerun = "A rerun that passes would prove it.";

bool has_no_log(const FailureContext& failure) {
  return failure.failure.nameless && failure.failure.kind != Kind::timeout &&
         (failure.failure.line == 0 || failure.tested.run.lost);
}

std::string what_would_prove(FailureContext& failure, const Decision& decision) {
  if (decision.label == Label::flaky) return std::string{by_rerun};
  if (decision.action == Action::rebase) return "A run that passes after the rebase would prove it.";
  if (failure.tested.base == 0)
    return "A rerun that passes, or one whose base is known and fails alike, would prove it.";
  if (failure.at_base().fails()) return "A run that passes once trunk is fixed would prove it.";
  return fmt::format("The same failure in a trunk run of this job at {} would prove it.", failure.base_name());
}

void advise_on_environment(FailureContext& failure, Decision& decision) {
  decision.action = Action::wait;
  const auto pass = newer_passing_base(failure);
  const auto newer = pass.clear() ? failure.history.commit_at(pass.position) : std::nullopt;
  if (!newer) return;
  decision.reason = Reason::stale_base;
  decision.explanation += fmt::format(" It passes on the newer base {}.", backticked(short_sha(newer->sha)));
  decision.evidence.insert(decision.evidence.begin(), pass.runs.front());
  decision.action = failure.on_trunk() ? Action::none : Action::rebase;
  if (!failure.on_trunk()) decision.rebase_onto = newer->sha;
}

Decision excused(FailureContext& failure, const Clue& clue) {
  Decision decision{.label = Label::flaky,
                    .reason = *reason_of(clue.sign),
                    .provisional = true,
                    .explanation = clue.text,
                    .evidence = clue.runs};
  switch (decision.reason) {
    case Reason::known_flake:
    case Reason::flaked_at_base:
      decision.proven =
          (clue.sign == Sign::known_flake || clue.sign == Sign::frequent_flake || clue.sign == Sign::flaked_at_base) &&
          failure.only_documents_changed();
      if (decision.proven) decision.explanation += " The change edits only documentation.";
      break;
    case Reason::infrastructure:
    case Reason::outage: decision.provisional = false; break;
    case Reason::passed_on_later_commits: decision.action = Action::none; break;
    case Reason::environment:
      decision.label = Label::upstream;
      advise_on_environment(failure, decision);
      break;
    default:
      decision.label = Label::upstream;
      advise_on_breakage(failure, clue.broken_at, clue.broken_in, decision);
      if (decision.reason == Reason::passed_on_other_base &&
          is_after(failure.attempts.passed_elsewhere->position, failure.tested.base))
        decision.action = Action::none;
  }
  if (!decision.proven) decision.to_prove = what_would_prove(failure, decision);
  return decision;
}

std::optional<Decision> blamed(FailureContext& failure, const Weighing& weighing) {
  const auto clues = weighing.accusations();
  if (weighing.blame() < accusing_blame || clues.empty() || has_no_log(failure)) return std::nullopt;
  const auto reason = reason_of(clues.front()->sign);
  if (!reason) return std::nullopt;
  const bool repeats =
      std::ranges::any_of(clues, [](const Clue* one) { return reason_of(one->sign) == Reason::repeats; });
  // One failure that says nothing of itself is too little to accuse anyone.
  if (failure.failure.nameless && !repeats) return std::nullopt;
  Decision decision{.label = Label::introduced,
                    .reason = *reason,
                    .action = Action::fix,
                    .provisional = reason != Reason::base_passed || (!repeats && may_be_chance(failure.failure))};
  std::vector<std::string> sentences;
  for (const auto* clue : clues) {
    sentences.push_back(clue->text);
    decision.evidence.insert(decision.evidence.end(), clue->runs.begin(), clue->runs.end());
  }
  decision.explanation = join(sentences, " ");
  return decision;
}

Decision unknown(Reason reason, std::string explanation, Action action = Action::retry) {
  return {.reason = reason, .action = action, .provisional = true, .explanation = std::move(explanation)};
}

Decision unknown_at_base(FailureContext& failure) {
  const auto& tested = failure.tested;
  if (tested.base_sha.empty()) {
    return unknown(Reason::base_unknown, failure.on_trunk() ? "The commit's parent is not known."
                                                            : "The run names no base, so trunk cannot be compared.");
  }
  if (tested.base == 0)
    return unknown(Reason::base_unknown, fmt::format("No trunk commit is known as {}.", failure.base_name()));
  const auto test = test_key(failure.failure.subject);
  for (const auto& run : failure.context.first_tested(failure.run.family, tested.base, tested.base)) {
    if (failure.failure.kind != Kind::test || failure.failure.subject.empty() || !run.fails_in(test)) continue;
    return unknown(Reason::base_untested,
                   fmt::format("Trunk fails this test at {} too, but in another way.", failure.base_name()),
                   Action::wait);
  }
  const auto has_results = [&](Position from, Position to) {
    return !failure.context.first_tested(failure.run.family, from, to).empty();
  };
  const auto reach = failure.context.settings.reach_commits;
  const bool is_to_come =
      has_results(tested.base - 1, tested.base - reach) && !has_results(tested.base, tested.base + reach);
  return unknown(Reason::base_untested, fmt::format("Trunk has no result for it at {}.", failure.base_name()),
                 is_to_come ? Action::wait : Action::retry);
}

/// The `unknown` decision, with an explanation of what evidence is missing.
Decision undecided(FailureContext& failure, const Weighing& weighing) {
  const auto kind = failure.failure.kind;
  const bool once = failure.attempts.failed.size() == 1;
  if (has_no_log(failure)) {
    return failure.tested.run.lost ? unknown(Reason::lost, "The job ended with no result.")
                                   : unknown(Reason::no_log, "The job has no log, so nothing can be compared.");
  }
  if (kind == Kind::timeout && once)
    return unknown(Reason::single_timeout, "One timeout does not show whether the change is the cause.");
  if (failure.failure.nameless && kind != Kind::timeout)
    return unknown(Reason::nothing_recognised, kind == Kind::crash
                                                   ? "The log does not say what crashed, so nothing can be compared."
                                                   : "The log does not say what failed, so nothing can be compared.");
  if (kind == Kind::opaque && once)
    return unknown(Reason::nothing_recognised, "No pattern explains it, and it has failed only once.");
  if (kind == Kind::infra)
    return unknown(Reason::no_evidence,
                   "It looks like a fault of the infrastructure, but too few other changes share it.");
  const auto& base = failure.at_base();
  if (base.fails() && !base.fails_exactly()) {
    return unknown(Reason::no_evidence,
                   fmt::format("Trunk has this failure at {}, but with other details.", failure.base_name()));
  }
  const auto clues = weighing.accusations();
  const bool base_is_clean =
      std::ranges::any_of(clues, [](const Clue* one) { return reason_of(one->sign) == Reason::base_passed; });
  if (!base_is_clean && base.state < State::pass) return unknown_at_base(failure);
  return unknown(Reason::maybe_flaky, "It may be a flake, and a rerun will tell.");
}

}  // namespace

Decision by_weighing(FailureContext& failure, std::size_t known_flakes) {
  const auto sort = sort_of(failure.failure);
  Weighing weighing{sort, failure.context.new_failures(sort)};
  weigh_change(failure, weighing);
  weigh_trunk(failure, weighing);
  weigh_environment(failure, weighing);
  weigh_flake_record(failure, weighing);
  if (known_flakes > 0)
    weighing.add({Sign::fails_with_known_flakes, fmt::format("It fails together with {} known flakes.", known_flakes)});

  const auto blame = std::max(weighing.blame(), has_no_log(failure) ? min_blame_without_log : 0);
  Decision decision;
  if (const auto* excuse = weighing.excuse(failure.context.settings.flake_risk)) {
    decision = excused(failure, *excuse);
  } else if (auto accusation = blamed(failure, weighing)) {
    decision = std::move(*accusation);
  } else {
    decision = undecided(failure, weighing);
    decision.evidence = weighing.runs();
    const auto defence = blame < 0.5 ? weighing.best_defence() : "";
    if (blame <= reassuring_blame) {
      decision.explanation = join({"Probably not caused by this change.", defence, decision.explanation}, " ");
    } else if (!defence.empty()) {
      decision.explanation += ' ' + defence;
    }
  }
  decision.blame = blame;
  decision.weights = weighing.weights();
  return decision;
}

}  // namespace redcause
