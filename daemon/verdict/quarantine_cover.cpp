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

constexpr std::string_view stopped_early = "the run stopped early";

void explain_limit(Decision& weighed, std::string_view limit) {
  weighed.explanation += fmt::format(" The test's quarantine does not cover it, because {}.", limit);
}

/// Those of `recoveries` that show this very failure: with its details, or with its wording and values that vary.
std::vector<std::string> runs_that_show(const FailureContext& failure, std::span<const Occurrence> recoveries) {
  std::vector<std::string> same, with_other_values;
  std::set<Hash> values;
  for (const auto& one : recoveries) {
    if (!failure.tested.is_independent(one)) continue;
    const auto alike = likeness(failure.failure.details, one.details);
    if (alike == Likeness::same) same.push_back(one.run_id);
    if (alike != Likeness::other_values) continue;
    with_other_values.push_back(one.run_id);
    values.insert(one.details);
  }
  // Values that keep recurring, such as a status code, are not noise, so a new one is a new failure.
  const bool values_vary = values.size() >= 3 && values.size() * 4 >= with_other_values.size() * 3;
  auto& runs = same.empty() && values_vary ? with_other_values : same;
  runs.resize(std::min(runs.size(), max_evidence));
  return runs;
}

std::vector<std::string> runs_where_it_came_and_went(FailureContext& failure) {
  const auto& run = failure.run;
  for (const auto& [until, limit] :
       {std::pair{run.time - failure.context.settings.flake_days * day, earlier_recoveries},
        {run.time + max_wait_for_recovery, later_recoveries}}) {
    auto runs = runs_that_show(failure, failure.history.flakes().recoveries(
                                            failure.identity, moment_of(run.time, run.id), moment_at(until), limit));
    if (!runs.empty()) return runs;
  }
  return {};
}

bool failed_again(FailureContext& failure) {
  const auto& own = failure.run;
  const auto test = test_key(failure.failure.subject);
  // Another attempt may have failed the test with another message.
  return failure.attempts.failed.size() > 1 || !failure.repeats_elsewhere().empty() ||
         std::ranges::any_of(failure.context.runs_on(own.commit),
                             [&](const IndexedRun& run) { return run.id != own.id && run.fails_in(test); });
}

/// Empty if no limit applies.
std::string_view limit_met(FailureContext& failure, const Scan& scan) {
  const auto& tested = failure.tested;
  if (!tested.files || tested.files_missing) return "the change's files are not known";
  if (failure.close || names_a_changed_file(failure.failure, tested.files)) return "the change is close to the test";
  if (failure.context.files.touch_ci_or_dependencies()) return "the change edits the build or its dependencies";
  if (scan.stopped_early || tested.run.cut_short || failure.failure.stops || failure.failure.kind == Kind::timeout)
    return stopped_early;
  if (are_partial(failure.failure.details)) return "the log does not show the whole reason for the failure";
  if (failed_again(failure)) return "it failed more than once with this change";
  if (tested.run.experiments) return "the job's own reruns did not clear it";
  if (failure.context.has_many_failures()) return "many tests failed together";
  return {};
}

}  // namespace

std::optional<Decision> by_quarantine(FailureContext& failure, const Scan& scan, Decision& weighed) {
  // Quarantine never overrides a certain rule. Nor does it apply on trunk, where each commit runs once, so a real
  // breakage would look like a flake.
  if (weighed.weights.empty() || weighed.proven || failure.on_trunk() || !is_of_a_test(failure.failure))
    return std::nullopt;
  const auto [state, ruling] =
      quarantine_at(failure.history, flake_key(failure.tested.run.repo, failure.failure),
                    moment_of(failure.run.time, failure.run.id), failure.context.settings.max_quarantined);
  if (state == QuarantineState::released) weighed.explanation += " The test was fixed, which ended its quarantine.";
  if (state == QuarantineState::waiting)
    weighed.explanation += " The test waits for a place in quarantine, which is full.";
  if (state != QuarantineState::inside) return std::nullopt;

  auto limit = limit_met(failure, scan);
  auto known = limit.empty() ? runs_where_it_came_and_went(failure) : std::vector<std::string>{};
  if (limit.empty() && known.empty()) limit = "it is not known to come and go in this way";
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
