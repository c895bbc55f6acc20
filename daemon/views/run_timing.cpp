#include "views/run_timing.hpp"

#include <algorithm>
#include <set>

#include "scan/extract/test_results.hpp"
#include "scan/timing/stopwatch.hpp"
#include "store/judgements.hpp"
#include "store/logs.hpp"
#include "store/timings.hpp"

namespace redcause {
namespace {

constexpr Millis least_added = 30 * one_second;
constexpr double least_factor = 3;
constexpr std::size_t least_baselines = 2;
constexpr std::int64_t max_bytes_timed_again = std::int64_t{16} << 20U;

Millis took(const Run& run) {
  return run.started_at != 0 ? std::max<Time>(run.finished_at - run.started_at, 0) * one_second : 0;
}

/// Another shard's steps are no baseline, though its tests are.
std::vector<Timing> timings_of(Database& db, const std::vector<StoredRun>& runs, std::string_view job) {
  std::vector<Timing> timings;
  for (const auto& stored : runs) {
    auto timing = load_timing(db, stored.run);
    if (stored.run.job != job) std::erase_if(timing.spans, [](const Span& span) { return span.level != Level::test; });
    if (!timing.spans.empty()) timings.push_back(std::move(timing));
  }
  return timings;
}

Millis usual_length(Database& db, const std::vector<StoredRun>& runs, std::string_view job) {
  const bool has_own = std::ranges::any_of(runs, [&](const StoredRun& one) { return one.run.job == job; });
  std::vector<Millis> lengths;
  for (const auto& [facts, in_history, judged, reports, run] : runs) {
    if (has_own && run.job != job) continue;
    if (const auto length = took(run) > 0 ? took(run) : load_timing(db, run).total; length > 0)
      lengths.push_back(length);
  }
  return lengths.empty() ? 0 : median_of(lengths);
}

/// Only the durations that a log prints are stored, and a test runner that is killed prints none. The log's timestamps
/// then tell, as they do for a file.
Timing with_estimates(Database& db, const Run& run, Timing timing) {
  if (!run.failed() || !run.log || std::ranges::count(timing.spans, Level::test, &Span::level) > 0) return timing;
  const auto bytes = load_log_row(db, run.log->id).value_or(LogRow{}).bytes;
  if (bytes > max_bytes_timed_again || stored_bytes(db, run.log->id) != bytes) return timing;
  Stopwatch stopwatch{Detail::full};
  read_log(db, run.log->id, [&](LineNumber, std::string_view lines) {
    stopwatch.add(lines);
    return true;
  });
  auto estimated = stopwatch.finish();
  if (estimated.spans.empty()) return timing;
  timing.spans = std::move(estimated.spans);
  timing.floor = 0;
  return timing;
}

void add_slowed_tests(Database& db, const StoredRun& stored, std::vector<SlowedTest>& to) {
  const auto timing = load_timing(db, stored.run);
  const auto is_slow_test = [](const Span& span) { return span.level == Level::test && span.each() >= least_added; };
  if (std::ranges::none_of(timing.spans, is_slow_test)) return;
  const auto trunk = green_runs_before(db, stored);
  const auto baselines = timings_of(db, trunk, stored.run.job);
  if (baselines.size() < least_baselines) return;
  const auto worst = usual_timing(baselines, true);
  const auto factor = least_factor * general_slowness(timing, usual_timing(baselines));
  const bool trunk_times_tests = std::ranges::count(worst.spans, Level::test, &Span::level) > 0;
  const auto ran_on_trunk = [&](const Span& span) {
    return trunk_times_tests && std::ranges::any_of(trunk, [&](const StoredRun& one) {
             return std::ranges::binary_search(load_list(db, one.facts.passed), test_key(span.name));
           });
  };
  for (auto& slowdown : slowdowns(timing, worst)) {
    const auto& span = slowdown.span;
    const auto was = slowdown.was.value_or(worst.floor);
    if (is_slow_test(span) && span.each() - was >= least_added &&
        static_cast<double>(span.each()) >= factor * static_cast<double>(was) && (slowdown.was || ran_on_trunk(span))) {
      to.push_back({&stored, std::move(slowdown), worst.floor});
    }
  }
}

}  // namespace

Timeout timeout_of(Database& db, const StoredRun& stored, const Failure& failure) {
  const auto& run = stored.run;
  const auto trunk = green_runs_before(db, stored);
  RunClock clock{took(run), run.finished_at * one_second, usual_length(db, trunk, run.job)};
  if (!failure.subject.empty()) {
    for (const auto& span : usual_timing(timings_of(db, trunk, run.job)).spans) {
      if (same_test(span.name, failure.subject)) clock.test_on_trunk = std::max(clock.test_on_trunk, span.millis);
    }
  }
  return explain_timeout(failure, load_timing(db, run), clock);
}

std::vector<SlowedTest> slowed_tests(Database& db, const Pull& pull) {
  std::vector<SlowedTest> slowed;
  for (const auto& job : pull.jobs) add_slowed_tests(db, job.stored, slowed);
  std::ranges::stable_sort(slowed, std::greater{}, [](const SlowedTest& one) { return one.slowdown.added(); });
  std::set<std::string> names;
  std::erase_if(slowed, [&](const SlowedTest& one) { return !names.insert(one.slowdown.span.name).second; });
  return slowed;
}

boost::json::object run_timing_json(Database& db, const StoredRun& stored, std::size_t limit) {
  auto timing = load_timing(db, stored.run);
  if (took(stored.run) > 0) timing.total = took(stored.run);
  auto object = timing_json(with_estimates(db, stored.run, timing), limit);
  object["timeout"] = nullptr;
  for (const auto& [failure, decision] : load_verdict(db, stored.facts.key).value_or(Verdict{}).failures) {
    if (!stopped_the_job(failure)) continue;
    object["timeout"] = timeout_json(timeout_of(db, stored, failure));
    break;
  }
  const auto trunk = green_runs_before(db, stored);
  if (const auto baselines = timings_of(db, trunk, stored.run.job); !baselines.empty()) {
    auto usual = usual_timing(baselines);
    usual.total = usual_length(db, trunk, stored.run.job);
    add_comparison(object, timing, usual, limit);
  }
  return object;
}

}  // namespace redcause
