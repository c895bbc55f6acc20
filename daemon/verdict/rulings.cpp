#include "verdict/rulings.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "verdict/flake_fix.hpp"

namespace redcause {
namespace {

Decision ruled(const Ruling& ruling, Label label, Reason reason, std::string_view what) {
  static constexpr std::array actions{Action::fix, Action::retry, Action::wait, Action::retry};
  return {.label = label,
          .reason = reason,
          .action = reason == Reason::unstable_job ? Action::none : actions.at(static_cast<std::size_t>(label)),
          .proven = excuses(label),
          .blame = excuses(label)               ? 0
                   : label == Label::introduced ? 1
                                                : 0.5,
          .explanation = fmt::format("{} ruled {}: {}{}", backticked(ruling.by), what, backticked(ruling.why),
                                     ruling.url.empty() ? "." : fmt::format(" ({}).", backticked(ruling.url)))};
}

}  // namespace

bool is_generic(const Failure& failure) {
  return failure.nameless || failure.kind == Kind::opaque || failure.tier == Tier::wrapper ||
         (failure.tier == Tier::symptom && failure.subject.empty() && split(failure.message, " ").size() < 4);
}

std::optional<Decision> by_ruling(FailureContext& failure) {
  for (const auto& ruling : failure.history.rulings()) {
    if (failure.run.time > ruling.expires_at || failure.failure.kind == Kind::conflict) continue;
    if (ruling.kind == RulingKind::unstable && glob_matches(ruling.job, failure.tested.run.job)) {
      return ruled(ruling, Label::flaky, Reason::unstable_job, "this job unstable");
    }
    if (!is_named_by(failure.failure, from_hex(ruling.signature).value_or(0)) || is_generic(failure.failure)) continue;
    if (ruling.kind == RulingKind::flake &&
        !is_ended_by_mark(failure.history, ruling, flake_key(ruling.repo, failure.failure), failure.run.time))
      return ruled(ruling, Label::flaky, Reason::ruled_flake, "it a known flake");
    if (ruling.kind == RulingKind::breakage) {
      return ruled(ruling, Label::upstream, Reason::ruled_breakage, "it a known breakage");
    }
  }
  return std::nullopt;
}

std::optional<Decision> by_overruling(History& history, const Run& run) {
  for (const auto& ruling : history.rulings()) {
    if (ruling.kind != RulingKind::overrule || !ruling.verdict) continue;
    if (ruling.run != run.id && std::ranges::count(run.aliases, ruling.run) == 0) continue;
    auto decision = ruled(ruling, *ruling.verdict, Reason::overruled, fmt::format("it {}", name_of(*ruling.verdict)));
    if (excuses(decision.label)) decision.action = Action::none;
    return decision;
  }
  return std::nullopt;
}

}  // namespace redcause
