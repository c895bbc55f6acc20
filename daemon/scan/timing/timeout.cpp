#include "scan/timing/timeout.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "model/verdict.hpp"
#include "scan/timing/duration.hpp"

namespace redcause {
namespace {

constexpr Millis least_stall = one_minute;
constexpr Millis sure_stall = 10 * one_minute;
constexpr LineNumber longest_farewell = 200;

/// The time that the line of a timeout names: "after 360 minutes", "longer than 2h0m0s", "(exceeded 10m0s)".
Millis stated_time(std::string_view text) {
  for (const std::string_view lead : {"after ", "than ", "exceeded ", "time of ", "the last ", "Timeout ("}) {
    const auto at = text.rfind(lead);
    if (at == std::string_view::npos) continue;
    if (const auto millis = parse_duration(text.substr(at + lead.size()))) return *millis;
  }
  return 0;
}

/// The pace of the step that was stopped, if its lines have timestamps.
std::optional<Pace> pace_at(const Timing& timing, LineNumber line, const RunClock& clock) {
  const auto after = std::ranges::upper_bound(timing.paces, line, {}, &Pace::first);
  if (after == timing.paces.begin()) return std::nullopt;
  auto pace = *std::prev(after);
  // A test runner's own limit may strike in the middle of a step, whose end then says nothing of it.
  if (line > pace.last || (pace.quiet == 0 && pace.last - line > longest_farewell)) return std::nullopt;
  // A job that is killed prints nothing to end its silence.
  const auto unlogged = clock.finished_at - timing.ended_at;
  if (after == timing.paces.end() && timing.ended_at > 0 && unlogged >= least_stall && unlogged <= clock.took) {
    pace.longest_quiet = std::max(pace.longest_quiet, std::exchange(pace.quiet, unlogged));
    if (pace.longest_idle > 0 || pace.idle > 0) pace.idle += unlogged;
  }
  return pace;
}

bool is_near(Millis time, Millis limit) {
  return limit > 0 && 100 * time >= 85 * limit;
}

/// Decides whether it hung, and returns the words for that.
std::string judge_stall(Timeout& timeout, const std::optional<Pace>& pace, const Timing& timing,
                        const RunClock& clock) {
  if (pace) {
    const auto unusual = std::max({least_stall, std::min(sure_stall, timeout.limit / 4), 3 * clock.test_on_trunk});
    const bool silent = pace->quiet >= std::max(unusual, 2 * pace->longest_quiet);
    const bool stuck = !timeout.test.empty() && pace->idle >= std::max(unusual, 2 * pace->longest_idle);
    timeout.stall = silent || stuck ? Stall::hung : Stall::out_of_time;
    timeout.stalled = silent ? pace->quiet : stuck ? pace->idle : 0;
    if (silent) return fmt::format("there was no output for the last {}", duration_text(pace->quiet));
    if (stuck) return fmt::format("no test finished in the last {}", duration_text(pace->idle));
    return pace->quiet >= least_stall
               ? fmt::format("its last silence, of {}, is not unusual", duration_text(pace->quiet))
               : "it was still printing when it was stopped";
  }
  Millis tested = 0;
  for (const auto& span : timing.spans) tested += span.level == Level::test ? span.millis : 0;
  if (is_near(tested, timeout.limit) || (is_near(clock.on_trunk, timeout.limit) && clock.on_trunk <= timeout.limit))
    timeout.stall = Stall::out_of_time;
  if (is_near(tested, timeout.limit)) return fmt::format("the tests that finished took {}", duration_text(tested));
  return timeout.stall == Stall::unknown ? "the log does not show whether it hung" : "the job has little to spare";
}

std::string sentences(const Timeout& timeout, std::string_view because) {
  const auto place = !timeout.test.empty()   ? " in " + backticked(timeout.test)
                     : !timeout.step.empty() ? " in the step " + backticked(timeout.step)
                                             : "";
  const auto limit = timeout.limit > 0 ? " after " + duration_text(timeout.limit) : "";
  auto text = timeout.stall == Stall::hung ? fmt::format("It hung{}: {}.", place, because)
              : timeout.stall == Stall::out_of_time
                  ? fmt::format("It ran out of time{}{}, and did not hang: {}.", limit, place, because)
                  : fmt::format("It was stopped{}{}; {}.", limit, place, because);
  if (timeout.on_trunk == 0) return text;
  text += " On trunk the job takes " + duration_text(timeout.on_trunk);
  // A limit that trunk passes while it is green is on some part of the job.
  if (timeout.limit < timeout.on_trunk) return text + '.';
  return text + fmt::format(", {}% of the limit of {}.", (100 * timeout.on_trunk + timeout.limit / 2) / timeout.limit,
                            duration_text(timeout.limit));
}

}  // namespace

bool stopped_the_job(const Failure& failure) {
  return failure.kind == Kind::timeout && failure.stops;
}

Timeout explain_timeout(const Failure& failure, const Timing& timing, const RunClock& clock) {
  Timeout timeout{.test = failure.subject, .step = failure.step, .line = failure.line, .on_trunk = clock.on_trunk};
  const auto stated = failure.pattern.empty() ? 0 : stated_time(failure.text);
  std::string because;
  if (!failure.pattern.empty() && has(lower(failure.text), "no output")) {
    timeout.stall = Stall::hung;
    timeout.stalled = stated;
    because = stated > 0 ? "there was no output for " + duration_text(stated) : "it was stopped for its silence";
  } else {
    timeout.limit = stated > 0 ? stated : clock.took > 0 ? clock.took : timing.paces.empty() ? 0 : timing.total;
    because = judge_stall(timeout, pace_at(timing, failure.line, clock), timing, clock);
  }
  timeout.explanation = sentences(timeout, because);
  return timeout;
}

}  // namespace redcause
