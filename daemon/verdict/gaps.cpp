#include "verdict/gaps.hpp"

#include <algorithm>
#include <array>

namespace redcause {
namespace {

constexpr std::array by_ruling{Reason::overruled, Reason::ruled_flake, Reason::ruled_breakage, Reason::unstable_job};

/// Whether the decision holds whatever else history once had.
bool stands_alone(Reason reason) {
  return std::ranges::count(by_ruling, reason) > 0 || reason == Reason::passed_on_retry;
}

/// Whether the decision rests on the base's own run. Only a reverted landing outranks these reasons.
bool rests_on_base(Reason reason) {
  return reason == Reason::broken_at_base || reason == Reason::flaked_at_base;
}

}  // namespace

Sealed seal_of(const Verdict& verdict) {
  const auto has_reason = [&](Reason reason) {
    return std::ranges::any_of(verdict.failures, [&](const auto& one) { return one.decision.reason == reason; });
  };
  if (has_reason(Reason::reverted_landing)) return Sealed::reverted;
  // A ruling may be withdrawn, and says nothing of what history showed.
  if (std::ranges::any_of(by_ruling, has_reason) || has_reason(Reason::quarantined)) return Sealed::not_excused;
  // `stale_base` blocks the gate. It is sealed as not excused, or another excuse could replace it and open the gate.
  return excuses(verdict.decision.label) && !has_reason(Reason::stale_base) ? Sealed::excused : Sealed::not_excused;
}

void allow_for_gaps(const Gaps& gaps, Verdict& verdict) {
  const auto was = gaps.sealed;
  const bool is_excused = excuses(verdict.decision.label);
  const auto is_in_doubt = [&](const Decision& decision) {
    if (stands_alone(decision.reason)) return false;
    if (was == Sealed::excused && decision.label == Label::introduced) return true;
    if (!is_excused) return false;
    if (rests_on_base(decision.reason)) return was == Sealed::reverted;
    return was > Sealed::excused || (decision.label == Label::upstream && gaps.base_is_pruned);
  };
  const Decision unknown{.explanation = "Some of the history that bears on this failure has been pruned."};
  for (auto& [failure, decision] : verdict.failures) {
    if (!is_in_doubt(decision)) continue;
    verdict.decision = decision = unknown;
    verdict.masked = false;
  }
}

}  // namespace redcause
