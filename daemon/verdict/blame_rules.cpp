#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "verdict/rules.hpp"

namespace redcause {
namespace {

/// How far from a landing trunk must be free of a failure for the landing to be its cause.
constexpr Position landing_margin = 3;

Decision introduced(Reason reason, std::string explanation, std::vector<std::string> evidence = {}) {
  return {.label = Label::introduced,
          .reason = reason,
          .action = Action::fix,
          .explanation = std::move(explanation),
          .evidence = std::move(evidence)};
}

Decision unknown(Reason reason, std::string explanation, Action action = Action::retry) {
  return {.reason = reason, .action = action, .provisional = true, .explanation = std::move(explanation)};
}

/// Whether a failure that is not close to the change may be a flake whose record is too short to excuse it.
bool may_be_new_flake(Dossier& dossier, bool repeats) {
  if (dossier.close() || !dossier.may_be_chance() || dossier.record().fragile) return false;
  if (!repeats) return dossier.record().events > 0 || dossier.isolated() || dossier.job_has_new_flakes();
  return dossier.record().events > 0 && dossier.attempts.failed.size() <= 2 && dossier.record().own.size() <= 1;
}

/// Whether someone else has it at about the same time, which hints at trunk without proving it.
bool others_have_it_too(Dossier& dossier) {
  const auto& others = dossier.record().others;
  return !others.empty() && std::abs(others.front().time - dossier.accused.facts.time) <= 2 * day &&
         !dossier.record().fragile;
}

/// The other runs of this change that show the failure, and a sentence that says so.
std::pair<std::vector<std::string>, std::string> repeats_of(Dossier& dossier) {
  const auto& failed = dossier.attempts.failed;
  if (failed.size() > 1) {
    return {failed, fmt::format("It failed on {} attempts, so it is not flaky.",
                                failed.size() == 2 ? "both" : fmt::format("all {}", failed.size()))};
  }
  std::vector<std::string> runs;
  for (const auto& own : dossier.record().own) {
    if (own.chance < 2) runs.push_back(own.run_id);
  }
  if (dossier.on_trunk() && dossier.after().state == State::fail) {
    return {dossier.after().runs, "The next commit that was tested fails in the same way."};
  }
  if (runs.empty()) return {};
  return {runs, fmt::format("It also fails in {} of this change.", counted(std::ssize(runs), "other run"))};
}

Decision nothing_to_go_on(Dossier& dossier) {
  const auto& accused = dossier.accused;
  const auto* role = dossier.on_trunk() ? "parent" : "base";
  if (accused.base_sha.empty()) {
    return unknown(Reason::base_unknown, dossier.on_trunk() ? "The commit's parent is not known."
                                                            : "The run names no base, so trunk cannot be compared.");
  }
  const auto base = backticked(short_sha(accused.base_sha));
  if (accused.base == 0)
    return unknown(Reason::base_unknown, fmt::format("Its {} {} is not a known trunk commit.", role, base));
  const auto reach = dossier.settings.reach_commits;
  bool runs_on_trunk = false;
  bool passed_by = false;
  dossier.history.walk_commits(Lane::trunk, dossier.family, accused.base - 1, accused.base - reach,
                               [&](Position, auto) { return !(runs_on_trunk = true); });
  dossier.history.walk_commits(Lane::trunk, dossier.family, accused.base, accused.base + reach,
                               [&](Position, auto) { return !(passed_by = true); });
  return unknown(Reason::base_untested, fmt::format("Trunk has no result for it at the {} {}.", role, base),
                 runs_on_trunk && !passed_by ? Action::wait : Action::retry);
}

/// The runs that show trunk free of the failure at the base, or on both sides of it.
std::vector<std::string> clean_base(Dossier& dossier) {
  const auto& base = dossier.at_base();
  if (base.state == State::pass || base.state == State::both) return base.runs;
  const auto at = dossier.accused.base;
  if (at == 0 || base.state == State::fail) return {};
  const auto reach = dossier.settings.reach_commits;
  auto before = dossier.lookout.nearest(dossier.family, at - 1, at - reach);
  // A green base that does not list the test is clean, unless the test was failing when it last ran.
  if (base.state == State::unlisted && before.state != State::fail) return base.runs;
  if (!before.clear() || dossier.on_trunk()) return {};
  const auto after = dossier.lookout.nearest(dossier.family, at + 1, at + reach);
  if (!after.clear()) return {};
  before.runs.insert(before.runs.end(), after.runs.begin(), after.runs.end());
  return before.runs;
}

std::optional<Decision> inherited(Dossier& dossier) {
  for (const auto pr : dossier.accused.below | std::views::reverse) {
    const auto& own = dossier.record().own;
    const auto found = std::ranges::find_if(own, [&](const auto& one) { return one.pr == pr && one.chance < 2; });
    if (found == own.end()) continue;
    return introduced(Reason::inherited, fmt::format("It comes from PR {}, which this one is stacked on.", pr),
                      {found->run_id});
  }
  return std::nullopt;
}

}  // namespace

std::optional<Decision> by_nature(Dossier& dossier) {
  const auto& failure = dossier.failure;
  if (failure.kind == Kind::conflict) {
    auto decision = introduced(Reason::merge_conflict, "The change conflicts with trunk.");
    if (!dossier.on_trunk()) decision.action = Action::rebase;
    return decision;
  }
  if (!failure.nameless) return std::nullopt;
  if (auto retried = by_retry(dossier)) return retried;
  if (failure.kind == Kind::timeout) {
    if (auto known = by_flake_record(dossier)) return known;
    return blame_or_unknown(dossier);
  }
  if (dossier.accused.run.lost) return unknown(Reason::lost, "The job ended with no result.");
  if (failure.line == 0) return unknown(Reason::no_log, "The job has no log, so nothing can be compared.");
  if (dossier.attempts.failed.size() > 1) return blame_or_unknown(dossier);
  return unknown(Reason::nothing_recognised, "The log does not say what failed, so nothing can be compared.");
}

std::optional<Decision> by_reverted_landing(Dossier& dossier) {
  for (const auto& landing : dossier.accused.landings) {
    if (landing.reverted_by.empty()) continue;
    auto& history = dossier.history;
    const auto during = history.trunk_failures(dossier.identity, landing.from, landing.until - 1, 3);
    if (during.empty() ||
        !history.trunk_failures(dossier.identity, landing.from - 1, landing.from - landing_margin, 1).empty() ||
        !history.trunk_failures(dossier.identity, landing.until, landing.until + landing_margin, 1).empty() ||
        dossier.record().events >= 1 || dossier.failure.transient) {
      continue;
    }
    if (dossier.on_trunk() && during.front().position != landing.from) continue;
    return introduced(Reason::reverted_landing,
                      fmt::format("It appeared on trunk when this change landed as {}, and went when {} reverted that.",
                                  backticked(short_sha(landing.sha)), backticked(short_sha(landing.reverted_by))),
                      {during.front().run_id});
  }
  return std::nullopt;
}

Decision blame_or_unknown(Dossier& dossier) {
  const auto kind = dossier.failure.kind;
  if (!dossier.failure.nameless) {
    if (auto from_below = inherited(dossier)) return *from_below;
  }
  const auto [repeats, repeats_sentence] = repeats_of(dossier);
  const bool vague = kind == Kind::timeout || kind == Kind::opaque;
  if (vague && (dossier.failure.nameless ? dossier.attempts.failed.size() < 2 : repeats.empty())) {
    return kind == Kind::timeout
               ? unknown(Reason::single_timeout, "One timeout does not show whether the change is the cause.")
               : unknown(Reason::nothing_recognised, "No pattern explains it, and it has failed only once.");
  }
  if (kind == Kind::infra && !touches_ci_or_dependencies(dossier.accused.files)) {
    return unknown(Reason::no_evidence, "It looks like a fault of the infrastructure, but no other change shares it.");
  }

  auto evidence = clean_base(dossier);
  if (evidence.empty() && !dossier.close() && (repeats.empty() || vague || others_have_it_too(dossier)))
    return nothing_to_go_on(dossier);
  if (may_be_new_flake(dossier, !repeats.empty())) {
    auto decision = unknown(Reason::maybe_flaky, "It may be a flake, but has too short a record. A retry will tell.");
    decision.evidence = std::move(evidence);
    return decision;
  }

  const auto reason = !evidence.empty() ? Reason::base_passed
                      : dossier.close() ? Reason::touches_failing_code
                                        : Reason::repeats;
  std::vector<std::string> sentences;
  if (!evidence.empty()) {
    sentences.push_back(fmt::format("Trunk does not have it at the {} {}.", dossier.on_trunk() ? "parent" : "base",
                                    backticked(short_sha(dossier.accused.base_sha))));
  }
  if (dossier.close()) sentences.emplace_back("The change touches the failing code.");
  if (!repeats.empty()) sentences.push_back(repeats_sentence);
  evidence.insert(evidence.end(), repeats.begin(), repeats.end());
  auto decision = introduced(reason, join(sentences, " "), std::move(evidence));
  decision.provisional = reason != Reason::base_passed || (repeats.empty() && dossier.may_be_chance());
  return decision;
}

}  // namespace redcause
