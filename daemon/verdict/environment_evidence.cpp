// Something outside the repository, such as a mirror or a dependency's new release, can break commits that once passed.
// Trunk is mended within hours, but PRs on older bases then fail for weeks.

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "verdict/evidence.hpp"

namespace redcause {
namespace {

constexpr Time max_age = 30 * day;
/// Without a base, only the order in time says which passes bear on the failure.
constexpr Time max_age_without_base = 3 * day;
constexpr int max_witnesses = 3;
constexpr int max_witnesses_refuted = 3;

/// Whether the job passed between the two failures, on a base that is no newer than both of theirs.
bool passed_between(FailureContext& failure, const Occurrence& other) {
  const auto base = failure.tested.base;
  const auto from = std::min(other.time, failure.run.time);
  const auto to = other.time < failure.run.time ? failure.run.started : other.time;
  if (from >= to) return false;
  const auto newest = is_after(other.position, base) ? other.position : base;
  const auto passes = base == 0 ? failure.context.passes(INT64_MIN, INT64_MAX, to, from)
                                : failure.context.passes(std::max<Position>(base - whole_chain, 1), newest, to, from);
  return failure.first_pass_among(passes).clear();
}

/// The independent runs that failed alike, with no such pass between them and this run.
Witnesses unbroken_run_of_failures(FailureContext& failure) {
  const auto base = failure.tested.base;
  Witnesses witnesses;
  int refuted = 0;
  // If this change was the first to fail, it may have landed unannounced, and the others have it from trunk.
  bool any_without_it = false;
  for (const auto& other : failure.occurrences().others) {
    if (std::abs(other.time - failure.run.time) > (base == 0 ? max_age_without_base : max_age)) break;
    const bool on_another_branch = base != 0 && other.position > 0 && std::abs(other.position - base) > whole_chain;
    if (other.close || other.course == Course::recovered || other.course == Course::isolated || on_another_branch ||
        witnesses.has_party_of(other) || !failure.is_alike(other))
      continue;
    if (!passed_between(failure, other)) {
      witnesses.add(other);
      any_without_it = any_without_it || other.time <= failure.run.time || is_after(base + 1, other.position);
    } else if (++refuted == max_witnesses_refuted) {
      break;
    }
    if (witnesses.count() >= max_witnesses && any_without_it) break;
  }
  return any_without_it ? witnesses : Witnesses{};
}

std::optional<Clue> outage(FailureContext& failure) {
  const auto kind = failure.failure.kind;
  if ((kind != Kind::infra && kind != Kind::opaque && kind != Kind::error) || failure.close) return std::nullopt;
  Witnesses together;
  bool has_cleared = false;
  for (const auto& other : failure.occurrences().others) {
    if (std::abs(other.time - failure.run.time) > hour) break;
    together.add(other);
    has_cleared = has_cleared || other.course == Course::recovered;
  }
  // Unrelated changes can each break a script with the same error, but a retry would not cure that. So an outage needs
  // a run that recovered, or an infrastructure fault that several others met.
  if ((!has_cleared || failure.attempts.failed.size() >= 3) && (kind != Kind::infra || together.count() < 2))
    return std::nullopt;
  return Clue{Sign::outage, "This is an outage: unrelated runs met the same fault within the hour.", together.runs()};
}

}  // namespace

void weigh_environment(FailureContext& failure, Weighing& weighing) {
  if (auto shared = outage(failure)) {
    weighing.add(std::move(*shared));
    return;
  }
  // If trunk has the failure, the runs that share it were already weighed as evidence about trunk.
  const bool on_trunk = std::ranges::any_of(
      std::array{Sign::trunk_fails_near_base, Sign::several_fail_near_base, Sign::trunk_fails_at_the_time},
      [&](Sign sign) { return weighing.find(sign) != nullptr; });
  const auto witnesses = on_trunk && !failure.failure.transient ? Witnesses{} : unbroken_run_of_failures(failure);
  const bool transient = failure.failure.transient;
  // Unrelated infrastructure faults often look alike, so they need two witnesses.
  if (witnesses.count() >= (failure.failure.kind == Kind::infra ? 2 : 1)) {
    weighing.add({Sign::nothing_passes_since,
                  fmt::format("{} failed in the same way, and this job has not passed in between{}.", named(witnesses),
                              failure.tested.base == 0 ? "" : " on a base as old"),
                  witnesses.runs(), std::min(witnesses.count(), max_witnesses)});
  }
  if (transient && failure.attempts.failed_before == 0 && !failure.context.files.touch_ci_or_dependencies())
    weighing.add({Sign::transient_fault, "It looks like a passing fault of the infrastructure, not of the code."});
}

StateAtCommit newer_passing_base(FailureContext& failure) {
  auto newest = failure.tested.base;
  auto since = failure.run.time;
  if (newest == 0) return {};
  const auto witnesses = unbroken_run_of_failures(failure);
  for (const auto& other : witnesses.all()) {
    if (is_after(other.position, newest)) newest = other.position;
    since = std::min(since, other.time);
  }
  since -= failure.run.time - failure.run.started;
  return failure.first_pass_among(
      failure.context.passes(newest + 1, newest + whole_chain, since, failure.run.time + max_age));
}

}  // namespace redcause
