#include "verdict/missing_results.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause {

void await_reruns(Gate& gate, const std::vector<std::string>& jobs, std::string_view because) {
  if (jobs.empty()) return;
  if (gate.passes()) {
    gate.summary = fmt::format("{} {}, and must run again.", backticked(printable(jobs.front(), 60)), because);
  }
  for (const auto& job : jobs) {
    if (std::ranges::count(gate.blocking, job, &Gate::Blocker::job) == 0) {
      gate.blocking.push_back({.why = Gate::Why::not_started, .job = job});
    }
  }
}

void await_missing_results(Gate& gate, const std::string& why) {
  if (!gate.passes()) return;
  gate.blocking.push_back({.why = Gate::Why::not_started, .job = "*"});
  gate.summary = why;
}

bool is_head_newer_than(Time time, const std::optional<Change>& change, std::span<const GateJob> jobs, Time present) {
  // With no word of the push, a head's jobs are taken to start within a day of each other.
  constexpr Time longest_pipeline = day;
  const bool announced = change && is_trusted(change->source);
  Time first = announced ? change->time : INT64_MAX;
  for (const auto& job : jobs) {
    const auto& facts = job.stored.facts;
    if (facts.trusted()) first = std::min(first, facts.started - (announced ? 0 : longest_pipeline));
  }
  // A date in the future is a wrong one.
  return first > time && first <= present + hour;
}

}  // namespace redcause
