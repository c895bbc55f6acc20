#include "verdict/trunk_fix.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace redcause {
namespace {

constexpr int max_relapses = 4;

/// The commit from which trunk lacks the failure again, or 0. A fix that was soon undone does not count.
Position lasting_fix(FailureContext& failure, Hash family, Position position) {
  auto fix = failure.history.fixed_by(failure.identity, family, position);
  for (int i = 0; fix != 0 && i < max_relapses; ++i) {
    const auto later =
        failure.history.trunk_failures(failure.identity, fix + 1, fix + failure.context.settings.reach_commits, 4);
    const auto relapse = std::ranges::find(later, family, &TrunkFailure::family);
    if (relapse == later.end()) break;
    fix = failure.history.fixed_by(failure.identity, family, relapse->position);
  }
  return fix;
}

std::string first_green_commit(RunContext& context, Hash family, Position from) {
  for (const auto last = from + context.settings.reach_commits; from <= last;) {
    const auto runs = context.first_tested(family, from, last);
    if (runs.empty()) break;
    if (all_green(runs)) return runs.front().commit;
    from = runs.front().position + 1;
  }
  return {};
}

}  // namespace

void advise_on_breakage(FailureContext& failure, Position broken_at, Hash family, Decision& decision) {
  decision.action = Action::wait;
  const auto broken = broken_at > 0 ? failure.history.commit_at(broken_at) : std::nullopt;
  if (!broken) return;
  decision.broken_at = broken->sha;
  decision.broken_in = family;
  const auto fixed_by = lasting_fix(failure, family, broken_at);
  const auto fix = fixed_by != 0 ? failure.history.commit_at(fixed_by) : std::nullopt;
  if (!fix) return;
  // For a job that only PRs run, the job that showed the failure must stand in.
  const auto reach = failure.context.settings.reach_commits;
  const bool runs_on_trunk =
      !failure.context.first_tested(failure.run.family, fixed_by - reach, fixed_by + reach).empty();
  decision.explanation += fmt::format(" It is gone from trunk since {}", backticked(short_sha(fix->sha)));
  if (!failure.on_trunk())
    decision.rebase_onto = first_green_commit(failure.context, runs_on_trunk ? failure.run.family : family,
                                              std::max(fixed_by, failure.accused.base + 1));
  if (failure.on_trunk()) decision.action = Action::none;
  if (!decision.rebase_onto.empty()) decision.action = Action::rebase;
  decision.explanation += decision.action == Action::wait ? ", but this job has yet to pass there." : ".";
}

}  // namespace redcause
