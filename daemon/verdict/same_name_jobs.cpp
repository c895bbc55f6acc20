#include "verdict/same_name_jobs.hpp"

#include <algorithm>
#include <ranges>

#include "verdict/indexed_run.hpp"

namespace redcause {

bool may_be_different_jobs(const RunFacts& one, const RunFacts& other) {
  const auto follows = [](const RunFacts& second, const RunFacts& first) {
    return second.started >= first.time && second.started < second.time;
  };
  return one.attempt == other.attempt && one.position == other.position && !follows(one, other) && !follows(other, one);
}

bool did_other_work(History& history, const RunFacts& failed, const Failure& failure, const RunFacts& passed) {
  // A build or lint failure hardly ever passes on a retry, so assume another job unless the logs show the same work.
  const bool needs_showing = sort_of(failure) == Sort::check;
  if (!passed.scanned) return needs_showing;
  const auto own = history.reach(failed.key);
  const auto other = history.reach(passed.key);
  if (!own.recorded || !other.recorded) return needs_showing;
  const bool ran_every_test = own.totals == other.totals && !IndexedRun{failed}.stopped;
  if (other.tests < own.tests || (ran_every_test && other.tests != own.tests)) return true;
  for (const auto& stage : own.stages | std::views::reverse) {
    if (stage.line > failure.line || (stage.is != Stage::Is::step && stage.is != Stage::Is::command)) continue;
    return !std::ranges::binary_search(*history.list(passed.printed), stage.hash);
  }
  return needs_showing;
}

bool counts_beside(const RunFacts& latest, const RunFacts& other, const std::optional<Verdict>& others_verdict) {
  constexpr Time started_together = 5 * minute;
  if (!other.trusted() || !latest.conclusion) return false;
  if (!others_verdict) return !other.conclusion && std::abs(latest.started - other.started) <= started_together;
  if (latest.green()) {
    return std::ranges::any_of(others_verdict->failures, [](const JudgedFailure& one) {
      // Both have the same attempt number, so the pass clears only the failures already judged as passed on a retry.
      return one.decision.reason != Reason::passed_on_retry;
    });
  }
  const IndexedRun failing{latest};
  return std::ranges::any_of(other.failure_keys, [&](const FailureKey& key) {
    const auto* same = failing.find(key.identity);
    return same == nullptr || (same->details != key.details && may_be_different_jobs(latest, other));
  });
}

bool is_still_blamed(const Verdict& earlier, const Verdict& latest) {
  const auto is_repeated = [&](const Failure& failure) {
    return std::ranges::any_of(latest.failures,
                               [&](const JudgedFailure& one) { return one.failure.signature == failure.signature; });
  };
  // A run that got as far as a failure of its own has no conflict.
  return excuses(latest.decision.label) && std::ranges::any_of(earlier.failures, [&](const JudgedFailure& one) {
           return one.decision.label == Label::introduced && one.failure.kind != Kind::conflict &&
                  !is_repeated(one.failure);
         });
}

}  // namespace redcause
