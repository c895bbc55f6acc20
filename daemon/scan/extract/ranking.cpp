#include "scan/extract/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "base/codec.hpp"
#include "scan/extract/ranking_weights.hpp"
#include "scan/extract/step_selection.hpp"

namespace redcause {
namespace {

/// The hash of one of a failed step's last lines, if it was kept.
std::optional<Hash> hash_of_line(const Scan& scan, LineNumber line) {
  const auto ending = std::ranges::lower_bound(scan.endings, line, {}, &Ending::last);
  if (ending == scan.endings.end()) return std::nullopt;
  const auto guess = std::ranges::lower_bound(ending->guesses, line, {}, &Guess::line);
  if (guess == ending->guesses.end() || guess->line != line) return std::nullopt;
  return guess->hash;
}

bool green_runs_print(const Failure& failure, const Scan& scan, const IsNoise& seen_in_green) {
  if (!seen_in_green) return false;
  if (seen_in_green(failure.former_signature != 0 ? failure.former_signature : failure.signature)) return true;
  // Different causes can share a line, such as an assertion, so only vaguer failures are compared by their line.
  if (failure.tier == Tier::cause && failure.kind != Kind::opaque) return false;
  const auto hash = hash_of_line(scan, failure.line);
  return hash && seen_in_green(*hash);
}

/// Every feature but `groups_before`, which depends on the failure's group.
RankFeatures features_of(const Failure& failure, const Scan& scan, const IsNoise& seen_in_green) {
  const auto flag = [](bool holds) { return holds ? 1.0 : 0.0; };
  const bool is_guess = failure.kind == Kind::opaque || failure.pattern.empty();
  return {.absent_from_green = flag(!green_runs_print(failure, scan, seen_in_green)),
          .named_cause = flag(failure.tier == Tier::cause && !is_guess),
          .broken_code =
              flag((is_about_the_code(failure.kind) && failure.kind != Kind::lint) || failure.kind == Kind::crash),
          .guess = flag(is_guess)};
}

bool belongs_to(const FailureGroup& group, const Failure& failure, const RankFeatures& features) {
  const auto& last = group.failures.back();
  return group.features == features && last.kind == failure.kind && last.step == failure.step;
}

}  // namespace

std::vector<ScoreTerm> score_terms(const RankFeatures& features) {
  std::vector<ScoreTerm> terms;
  for_each_member<RankFeatures>(
      [&](auto member) { terms.push_back({member.name, features.*member.pointer, rank_weights.*member.pointer}); });
  return terms;
}

std::vector<FailureGroup> rank_failures(const Scan& scan, std::vector<Failure> failures, const IsNoise& seen_in_green) {
  const bool rule_leads =
      !scan.rule_match.empty() && !failures.empty() && failures.front().pattern == scan.rule_match.front().pattern;
  const std::ptrdiff_t pinned = rule_leads ? 1 : 0;

  std::vector<FailureGroup> groups;
  for (auto& failure : failures) {
    const auto features = features_of(failure, scan, seen_in_green);
    if (std::ssize(groups) <= pinned || !belongs_to(groups.back(), failure, features)) {
      groups.push_back({.features = features});
    }
    groups.back().failures.push_back(std::move(failure));
  }

  double groups_before = 0;
  for (auto& group : groups) {
    group.features.groups_before = std::log1p(groups_before++);
    for (const auto& term : score_terms(group.features)) group.score += term.value * term.weight;
  }
  std::ranges::stable_sort(groups.begin() + pinned, groups.end(), std::ranges::greater{}, &FailureGroup::score);
  return groups;
}

}  // namespace redcause
