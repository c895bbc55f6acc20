#include "verdict/trunk_fix.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace redcause {
namespace {

constexpr int max_relapses = 4;
constexpr int failures_read = 32;
/// This soon after a fix, a failure on trunk's newest result is taken for a relapse before a second commit shows it.
constexpr Position soon_after = 10;
constexpr std::size_t green_commits_tried = 8;

/// The commit from which trunk no longer has the failure, or 0. A fix that was followed by a relapse does not count,
/// but a single later flake is no relapse.
Position lasting_fix(FailureContext& failure, Hash family, Position fix) {
  const auto is_relapse = [&](const TrunkFailure& one) {
    return one.family == family && (!one.opens || (one.fixed_by == 0 && one.position <= fix + soon_after));
  };
  for (int i = 0; fix != 0 && i < max_relapses; ++i) {
    const auto later = failure.history.trunk_failures(failure.identity, fix + 1,
                                                      fix + failure.context.settings.reach_commits, failures_read);
    const auto relapse = std::ranges::find_if(later, is_relapse);
    if (relapse == later.end()) break;
    fix = failure.history.fixed_by(failure.identity, family, relapse->position);
  }
  return fix;
}

/// Whether any job fails at this commit in a way that it does not at the base.
bool brings_a_failure(History& history, Position position, Position base) {
  return std::ranges::any_of(history.trunk_failures(0, position, position, failures_read), [&](const auto& one) {
    return history.trunk_failures(one.identity, base, base, 1).empty();
  });
}

/// The first commit where the job passes and nothing else has broken, or failing that the first where it passes.
std::string commit_to_rebase_onto(FailureContext& failure, Hash family, Position from) {
  auto& context = failure.context;
  std::vector<std::string> green;
  for (const auto last = from + context.settings.reach_commits; from <= last && green.size() < green_commits_tried;) {
    const auto runs = context.first_tested(family, from, last);
    if (runs.empty()) break;
    from = runs.front().position + 1;
    if (!all_green(runs)) continue;
    green.push_back(runs.front().commit);
    if (!brings_a_failure(failure.history, from - 1, failure.tested.base)) return green.back();
  }
  return green.empty() ? "" : green.front();
}

/// The phrase that introduces `fix`. It mentions a relapse, or that other jobs kept failing after this one was fixed,
/// since the window then ends at another commit.
std::string_view words_for_fix(FailureContext& failure, Position first_fix, Position fix) {
  if (fix != first_fix) return "It came back after a first fix, and is gone from trunk since";
  return failure.history.trunk_failures(failure.identity, fix, fix, 1).empty()
             ? "It is gone from trunk since"
             : "Other jobs had it for longer, but it is gone from this one on trunk since";
}

}  // namespace

void advise_on_breakage(FailureContext& failure, Position broken_at, Hash family, Decision& decision) {
  decision.action = Action::wait;
  const auto broken = broken_at > 0 ? failure.history.commit_at(broken_at) : std::nullopt;
  if (!broken) return;
  decision.broken_at = broken->sha;
  decision.broken_in = family;
  const auto first_fix = failure.history.fixed_by(failure.identity, family, broken_at);
  const auto fixed_by = lasting_fix(failure, family, first_fix);
  const auto fix = fixed_by != 0 ? failure.history.commit_at(fixed_by) : std::nullopt;
  if (!fix) return;
  // For a job that only PRs run, the job that showed the failure must stand in.
  const auto reach = failure.context.settings.reach_commits;
  const bool runs_on_trunk =
      !failure.context.first_tested(failure.run.family, fixed_by - reach, fixed_by + reach).empty();
  decision.explanation +=
      fmt::format(" {} {}", words_for_fix(failure, first_fix, fixed_by), backticked(short_sha(fix->sha)));
  if (!failure.on_trunk())
    decision.rebase_onto = commit_to_rebase_onto(failure, runs_on_trunk ? failure.run.family : family,
                                                 std::max(fixed_by, failure.tested.base + 1));
  if (failure.on_trunk()) decision.action = Action::none;
  if (!decision.rebase_onto.empty()) decision.action = Action::rebase;
  decision.explanation += decision.action == Action::wait ? ", but this job has yet to pass there." : ".";
}

}  // namespace redcause
