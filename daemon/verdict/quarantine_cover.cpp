#include "verdict/quarantine_cover.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "scan/extract/identity.hpp"
#include "verdict/experiments.hpp"
#include "verdict/quarantine.hpp"

namespace redcause {
namespace {

constexpr int earlier_recoveries = 40;
constexpr int later_recoveries = 6;
constexpr Time max_wait_for_recovery = 14 * day;
constexpr std::size_t max_evidence = 6;
constexpr int max_pushes = 20;
constexpr int max_failures = 40;
constexpr Time max_job_lag = 120 * minute;

constexpr std::string_view stopped_early = "the run stopped early";

void explain_limit(Decision& weighed, std::string_view limit) {
  weighed.explanation += fmt::format(" The test's quarantine does not cover it, because {}.", limit);
}

/// Two assertions of one test can fail with the same words.
bool failed_at_the_same_line(FailureContext& failure, const Occurrence& other) {
  if (failure.failure.position.empty()) return true;
  const auto run = failure.history.run(other.run_id);
  return run && std::ranges::any_of(run->failure_keys, [&](const FailureKey& key) {
           return key.identity == failure.identity && key.position == hash_of(failure.failure.position);
         });
}

/// Only this very failure counts: `assert 99 == 100` says nothing of `assert 0 == 100`, nor one job of another.
std::vector<std::string> runs_where_it_came_and_went(FailureContext& failure) {
  const auto& run = failure.run;
  std::vector<std::string> runs;
  for (const auto& [until, limit] :
       {std::pair{run.time - failure.context.settings.flake_days * day, earlier_recoveries},
        {run.time + max_wait_for_recovery, later_recoveries}}) {
    for (const auto& one :
         failure.history.flakes().recoveries(failure.identity, moment_of(run.time, run.id), moment_at(until), limit)) {
      if (one.details == failure.failure.details && one.family == run.family && failure.tested.is_independent(one) &&
          runs.size() < max_evidence && failed_at_the_same_line(failure, one))
        runs.push_back(one.run_id);
    }
    if (!runs.empty()) break;
  }
  return runs;
}

/// Whether the test failed among these runs of one head and family, and no rerun passed.
bool stays_failed(std::span<const IndexedRun> runs, Hash test) {
  return std::ranges::any_of(runs, [&](const IndexedRun& run) {
    return run.fails_in(test) && std::ranges::none_of(runs, [&](const IndexedRun& other) {
             return other.green() && other.trusted() && other.shard == run.shard;
           });
  });
}

/// With any message: on another attempt, on another push, or in another job where the test has lately failed.
bool failed_again(FailureContext& failure) {
  const auto& own = failure.run;
  const auto test = test_key(failure.failure.subject);
  if (failure.attempts.failed.size() > 1 || !failure.repeats_elsewhere().empty() ||
      std::ranges::any_of(failure.context.runs_on(own.commit),
                          [&](const IndexedRun& run) { return run.id != own.id && run.fails_in(test); }))
    return true;
  auto& flakes = failure.history.flakes();
  const auto flake = flake_key(failure.tested.run.repo, failure.failure);
  std::set<Hash> families{own.family};
  for (const auto& one : flakes.failures(flake, moment_at(own.time + max_job_lag),
                                         moment_at(own.time - failure.context.settings.flake_days * day), max_failures))
    families.insert(one.family);
  auto heads = flakes.heads_of(own.pr, own.time, max_pushes);
  if (std::ranges::count(heads, own.commit) == 0) heads.push_back(own.commit);
  for (const auto& head : heads) {
    for (const auto family : families) {
      if (head == own.commit && family == own.family) continue;
      if (stays_failed(indexed(failure.history.runs_on(head, family)), test)) return true;
    }
  }
  return false;
}

/// Empty if no limit applies.
std::string_view limit_met(FailureContext& failure, const Scan& scan) {
  const auto& tested = failure.tested;
  if (!tested.files || tested.files_missing) return "the change's files are not known";
  if (failure.close || names_a_changed_file(failure.failure, tested.files)) return "the change is close to the test";
  if (failure.context.files.touch_ci_or_dependencies()) return "the change edits the build or its dependencies";
  if (failure.context.files.surround(failure.failure))
    return "the change edits the test's folder, a namesake, or a file that tests share";
  if (scan.stopped_early || tested.run.cut_short || failure.failure.stops || failure.failure.kind == Kind::timeout)
    return stopped_early;
  if (are_partial(failure.failure.details)) return "the log does not show the whole reason for the failure";
  if (failed_again(failure)) return "it failed more than once with this change";
  if (tested.run.experiments || scan.repeated) return "the job's own reruns did not clear it";
  if (failure.context.has_many_failures()) return "many tests failed together";
  return {};
}

}  // namespace

std::optional<Decision> by_quarantine(FailureContext& failure, const Scan& scan, Decision& weighed) {
  // Quarantine never overrides a certain rule. Nor does it apply on trunk, where each commit runs once, so a real
  // breakage would look like a flake.
  if (weighed.weights.empty() || weighed.proven || failure.on_trunk() || !is_of_a_test(failure.failure))
    return std::nullopt;
  const auto flake = flake_key(failure.tested.run.repo, failure.failure);
  const auto [state, ruling] = quarantine_at(failure.history, flake, moment_of(failure.run.time, failure.run.id),
                                             failure.context.settings.max_quarantined);
  if (state == QuarantineState::released) {
    const bool ruling_ended =
        ruling->kind == RulingKind::flake && is_ended_by_mark(failure.history, *ruling, flake, failure.run.time);
    weighed.explanation += ruling_ended ? " The test was marked as fixed, which ended its flake ruling."
                                        : " The test was fixed, which ended its quarantine.";
  }
  if (state == QuarantineState::waiting)
    weighed.explanation += " The test waits for a place in quarantine, which is full.";
  if (state != QuarantineState::inside) return std::nullopt;

  auto limit = limit_met(failure, scan);
  auto known = limit.empty() ? runs_where_it_came_and_went(failure) : std::vector<std::string>{};
  if (limit.empty() && known.empty()) limit = "it is not known to come and go in this way in this job";
  if (!limit.empty()) {
    explain_limit(weighed, limit);
    return std::nullopt;
  }
  return Decision{
      .label = Label::flaky,
      .reason = Reason::quarantined,
      .action = Action::none,
      .provisional = true,
      .proven = true,
      .blame = std::min(weighed.blame, reassuring_blame),
      .explanation = fmt::format("It is a known failure of a test that {} put in quarantine: {}{}",
                                 backticked(ruling->by), backticked(ruling->why),
                                 ruling->url.empty() ? "." : fmt::format(" ({}).", backticked(ruling->url))),
      .evidence = std::move(known)};
}

void explain_stopping_early(Decision& weighed) {
  explain_limit(weighed, stopped_early);
}

}  // namespace redcause
