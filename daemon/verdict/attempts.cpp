#include "verdict/attempts.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "verdict/same_name_jobs.hpp"

namespace redcause {
namespace {

bool is_later(const RunFacts& run, const RunFacts& own) {
  return std::tie(run.attempt, run.started) > std::tie(own.attempt, own.started);
}

bool is_retry(const IndexedRun& run, const RunFacts& own, const FailureLookup& lookup) {
  if (!run.trusted() || run.lane != own.lane || run.pr != own.pr) return false;
  if (may_be_different_jobs(run, own) && (run.started <= own.time || !lookup.named_as_passed(run))) return false;
  // Tests move between shards from one attempt to the next.
  const bool other_shard = run.shard != own.shard || (run.shards != own.shards && run.attempt == own.attempt);
  return !other_shard || (run.attempt > own.attempt && lookup.named_as_passed(run));
}

/// One failing run for each attempt: its shards and its jobs of one name are not retries of each other.
std::vector<const RunFacts*> failed_attempts(RunContext::Runs runs, const RunFacts& own, const FailureLookup& lookup) {
  std::vector failed{&own};
  for (const auto& run : runs) {
    if (run.id == own.id || lookup.in(run) != State::fail) continue;
    const bool counted = std::ranges::any_of(failed, [&](const RunFacts* other) {
      return other->attempt == run.attempt && (other->shard != run.shard || may_be_different_jobs(run, *other));
    });
    if (!counted) failed.push_back(&run);
  }
  std::ranges::sort(failed, {}, [](const RunFacts* run) { return std::tie(run->attempt, run->time, run->id); });
  return failed;
}

}  // namespace

bool may_be_chance(const Failure& failure) {
  return sort_of(failure) != Sort::check && sort_of(failure) != Sort::dependency;
}

Attempts attempts_of(RunContext& context, const FailureLookup& lookup, const Failure& failure, bool close) {
  const auto& own = context.run;
  const auto runs = context.runs_on(own.commit);
  Attempts attempts;
  for (const auto* run : failed_attempts(runs, own, lookup)) {
    if (run == &own) attempts.failed_before = attempts.failed.size();
    attempts.failed.push_back(run->id);
  }
  for (const auto& run : runs) {
    if (lookup.in(run) != State::pass || !is_retry(run, own, lookup) || !lookup.surely_passed(run)) continue;
    if (run.attempt == own.attempt && !lookup.named_as_passed(run) &&
        did_other_work(context.history, own, failure, run))
      continue;
    const bool bases_known = own.lane == Lane::trunk || (run.position != 0 && own.position != 0);
    if (bases_known && run.position != own.position) {
      // A failure that cannot flake and appears only on a newer base may come from combining the change with that base,
      // so a pass on an older base does not count for it.
      if (may_be_chance(failure) || is_after(run.position, own.position)) attempts.passed_elsewhere = &run;
      continue;
    }
    // With no base named, trunk may have moved since an earlier pass, and the two together may fail for good.
    const bool looks_like_a_flake = attempts.failed.size() == 1 && may_be_chance(failure) && !close &&
                                    failure.kind != Kind::opaque && failure.kind != Kind::error;
    const bool on_this_base = bases_known || is_later(run, own);
    if (attempts.passed.empty() ? on_this_base || looks_like_a_flake : on_this_base && attempts.trunk_may_have_moved) {
      attempts.passed = run.id;
      attempts.trunk_may_have_moved = !on_this_base;
    }
  }
  return attempts;
}

}  // namespace redcause
