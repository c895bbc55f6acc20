#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "verdict/evidence.hpp"

namespace redcause {
namespace {

/// A flake that is frequent fails in many jobs of one head, so more repeats than this say nothing more.
constexpr std::size_t max_repeats_weighed = 2;

void weigh_files(FailureContext& failure, Weighing& weighing) {
  if (failure.close) {
    weighing.add({Sign::touches_failing_code, "The change touches the failing code."});
  } else if (failure.failure.kind == Kind::infra && failure.context.files.touch_ci_or_dependencies()) {
    weighing.add({Sign::touches_setup, "The change edits CI or dependency files."});
  } else if (failure.only_documents_changed()) {
    weighing.add({Sign::only_documents, "The change edits only documentation."});
  }
}

void weigh_attempts(FailureContext& failure, Weighing& weighing) {
  const auto& attempts = failure.attempts;
  // For a transient fault, count only the attempts up to this one: an outage that lasts is no evidence against the
  // first run that met it.
  const auto count = failure.failure.transient ? attempts.failed_before + 1 : attempts.failed.size();
  if (count == 2) weighing.add({Sign::fails_again, "It failed on both attempts.", attempts.failed});
  if (count > 2)
    weighing.add({Sign::fails_every_attempt, fmt::format("It failed on all {} attempts.", count), attempts.failed});
}

void weigh_repeats(FailureContext& failure, Weighing& weighing) {
  if (failure.failure.transient) return;
  if (failure.on_trunk() && failure.after().fails() && !failure.failure.nameless) {
    weighing.add(
        {Sign::fails_elsewhere_too, "The next commit that was tested fails in the same way.", failure.after().runs});
  } else if (const auto runs = failure.repeats_elsewhere(); !runs.empty()) {
    weighing.add({Sign::fails_elsewhere_too,
                  fmt::format("It also fails in {} of this change.", counted(std::ssize(runs), "other run")), runs,
                  static_cast<int>(std::min(runs.size(), max_repeats_weighed))});
  }
  const auto& own = failure.occurrences().own;
  for (const auto pr : failure.tested.below | std::views::reverse) {
    const auto found = std::ranges::find_if(
        own, [&](const Occurrence& one) { return one.pr == pr && one.course != Course::recovered; });
    if (found == own.end()) continue;
    weighing.add(
        {Sign::stack_has_it, fmt::format("It comes from PR {}, which this one is stacked on.", pr), {found->run_id}});
    break;
  }
}

void weigh_landing(FailureContext& failure, Weighing& weighing) {
  if (failure.on_trunk() || failure.close) return;
  for (const auto& landing : failure.tested.landings) {
    const auto landed = failure.history.change_at(failure.run.pr, landing.time);
    if (!landed || landed->head != failure.run.commit ||
        failure.history.commit_at(landing.from).value_or(Commit{}).pr != failure.run.pr)
      continue;
    const auto there = failure.lookup.at(failure.run.family, landing.from);
    if (there.state != State::pass) continue;
    weighing.add({Sign::passed_after_landing,
                  fmt::format("This head landed as {}, and passed there.", backticked(short_sha(landing.sha))),
                  there.runs});
    break;
  }
}

}  // namespace

void weigh_change(FailureContext& failure, Weighing& weighing) {
  weigh_files(failure, weighing);
  weigh_attempts(failure, weighing);
  weigh_repeats(failure, weighing);
  weigh_landing(failure, weighing);
  if (failure.attempts.failed.size() == 1 && !failure.context.has_many_failures() &&
      weighing.find(Sign::fails_elsewhere_too) == nullptr && failure.job_often_flakes()) {
    weighing.add({Sign::only_once, "It has failed only once, in a job that often flakes."});
  }
  const auto count = failure.context.failure_count;
  if (failure.context.has_many_failures() && failure.occurrences().others.empty() && may_be_chance(failure.failure)) {
    weighing.add({Sign::many_new_failures, fmt::format("Nobody else has had it, and the run has {} failures.", count)});
  }
}

}  // namespace redcause
