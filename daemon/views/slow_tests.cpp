#include "views/slow_tests.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "scan/timing/compare.hpp"
#include "scan/timing/duration.hpp"
#include "store/run_lists.hpp"
#include "store/timings.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// The latest runs give the current duration, and the older ones the trend.
constexpr int latest_runs = 3;
constexpr std::int64_t max_older_runs = 30;
constexpr std::int64_t older_runs_of_all_jobs = 600;
constexpr int baseline_runs = 7;
/// What takes this many times as long as it did, and this much longer, has become far slower.
constexpr Millis jump_factor = 3;
constexpr Millis least_jump = 5 * one_second;

struct Sample {
  Time time;
  Millis millis;
  RunKey run;
  bool latest;
};

struct Series {
  std::string name;
  std::string job;
  std::vector<Sample> samples;  ///< The oldest first.
  Millis now = 0;
  /// The job's latest sampled run from before the first that has it. Its `millis` is the most that it can have taken.
  std::optional<Sample> untimed;
};

Millis median_in(std::span<const Sample> samples) {
  std::vector<Millis> values;
  for (const auto& sample : samples) values.push_back(sample.millis);
  return median_of(std::move(values));
}

/// The latest runs, and then some that are spread evenly back to `since`.
std::vector<TimedRun> sample_runs(Database& db, const std::string& repo, const std::string& job, Time since,
                                  std::int64_t older) {
  auto runs = green_runs(db, repo, job, INT64_MAX, latest_runs);
  const auto earliest = std::max(since, first_green_run(db, repo, job));
  const auto stride = (runs.back().time - earliest) / older;
  const auto from = runs.back().time;
  for (std::int64_t i = 1; i <= older; ++i) {
    const auto next = green_runs(db, repo, job, std::min(from - i * stride, runs.back().time - 1), 1);
    if (next.empty() || next.front().time < since) break;
    runs.push_back(next.front());
  }
  return runs;
}

std::vector<Series> all_series(Database& db, const SlowQuery& query) {
  std::map<std::string, Time> jobs;
  Time latest = 0;
  for (auto& job : trunk_jobs(db, query.repo)) {
    if (!query.job.empty() && !glob_matches(query.job, job)) continue;
    latest = std::max(latest, jobs[job] = green_runs(db, query.repo, job, INT64_MAX, 1).front().time);
  }
  std::erase_if(jobs, [&](const auto& job) { return job.second < latest - query.span; });

  // A test may move between the shards of a family, but another family is another platform.
  std::map<std::pair<Hash, std::string>, Series> found;
  std::map<std::string, std::vector<Sample>> floors;  // By job, the latest first.
  for (const auto& [job, time] : jobs) {
    const auto older = std::clamp<std::int64_t>(older_runs_of_all_jobs / std::ssize(jobs), 1, max_older_runs);
    int count = 0;
    for (const auto& run : sample_runs(db, query.repo, job, latest - query.span, older)) {
      const bool is_latest = count++ < latest_runs;
      const auto stored = load_run(db, run.key).value();
      const auto group = query.level == Level::step ? hash_of(job) : stored.facts.family;
      auto timing = load_timing(db, stored.run);
      if (!timing.spans.empty() || timing.floor > 0)
        floors[job].push_back({run.time, timing.floor, run.key, is_latest});
      for (auto& span : timing.spans) {
        if (span.level != query.level) continue;
        auto& series = found[{group, span.name}];
        if (is_latest && series.job.empty()) series.job = job;
        series.name = std::move(span.name);
        series.samples.push_back({run.time, span.each(), run.key, is_latest});
      }
    }
  }

  std::vector<Series> all;
  for (auto& [key, series] : found) {
    if (series.job.empty()) continue;
    std::ranges::sort(series.samples, {}, [](const Sample& one) { return std::pair{one.latest, one.time}; });
    const auto latest_samples = std::ranges::count(series.samples, true, &Sample::latest);
    series.now = median_in(std::span{series.samples}.last(static_cast<std::size_t>(latest_samples)));
    std::ranges::stable_sort(series.samples, {}, &Sample::time);
    const auto& sampled = floors[series.job];
    const auto before = std::ranges::find_if(
        sampled, [first = series.samples.front().time](const Sample& one) { return one.time < first; });
    if (before != sampled.end()) series.untimed = *before;
    if (series.now >= query.least) all.push_back(std::move(series));
  }
  return all;
}

bool is_far_quicker(Millis millis, const Series& series) {
  return millis * jump_factor <= series.now && series.now - millis >= least_jump;
}

/// Only some runs were sampled, so the first slow one is sought between a quick and a slow one of those.
std::string first_slow_commit(Database& db, const SlowQuery& query, const Series& series, Time quick, Sample slow) {
  for (auto until = slow.time - 1; until > quick;) {
    const auto middle = until - (until - quick) / 2;
    const auto runs = green_runs(db, query.repo, series.job, middle, 1);
    if (runs.empty() || runs.front().time <= quick) {
      quick = middle;
      continue;
    }
    const auto spans = load_timing(db, load_run(db, runs.front().key).value().run).spans;
    if (std::ranges::any_of(spans, [&](const Span& span) {
          return span.level == query.level && span.name == series.name && !is_far_quicker(span.each(), series);
        })) {
      slow.run = runs.front().key;
      until = runs.front().time - 1;
    } else {
      quick = middle;
    }
  }
  return load_run(db, slow.run).value().run.commit;
}

/// Sets `slower_since` and `was`, if it was far quicker up to some commit and has been slow ever since.
void add_jump(Database& db, const SlowQuery& query, const Series& series, json::object& to) {
  const std::span samples{series.samples};
  auto start = samples.size();
  while (start > 0 && !is_far_quicker(samples[start - 1].millis, series)) --start;
  if (start == samples.size() || (start == 0 && !series.untimed)) return;
  const auto was = start > 0 ? median_in(samples.first(start)) : series.untimed->millis;
  if (!is_far_quicker(was, series)) return;
  const auto quick = start > 0 ? samples[start - 1] : *series.untimed;
  to["slower_since"] = first_slow_commit(db, query, series, quick.time, samples[start]);
  to["was"] = start > 0 ? json::value(seconds_of(was)) : json::value{};
}

json::object series_json(Database& db, const SlowQuery& query, const Series& series) {
  const std::span samples{series.samples};
  constexpr std::size_t compared = latest_runs;
  json::array trend;
  for (const auto& sample : samples) {
    trend.push_back(json::object{{"time", time_or_null(sample.time)}, {"seconds", seconds_of(sample.millis)}});
  }
  json::object object{
      {"name", series.name},
      {"job", series.job},
      {"seconds", seconds_of(series.now)},
      {"was", samples.size() >= 2 * compared ? json::value(seconds_of(median_in(samples.first(compared)))) : nullptr},
      {"run", run_id_of(db, samples.back().run)}};
  object["slower_since"] = nullptr;
  add_jump(db, query, series, object);
  object["trend"] = std::move(trend);
  return object;
}

}  // namespace

json::array slowest_json(Database& db, const SlowQuery& query) {
  auto all = all_series(db, query);
  std::ranges::sort(all, [](const Series& a, const Series& b) {
    return std::tie(b.now, a.name, a.job) < std::tie(a.now, b.name, b.job);
  });
  std::set<std::string_view> names;
  json::array listed;
  std::int64_t place = 0;
  for (const auto& series : all) {
    if (std::ssize(listed) == query.limit) break;
    const bool is_new = query.level == Level::step || names.insert(series.name).second;
    if (is_new && place++ >= query.first) listed.push_back(series_json(db, query, series));
  }
  return listed;
}

Timing trunk_timing(Database& db, const std::string& repo, const std::string& job) {
  std::vector<Timing> timings;
  for (const auto& run : green_runs(db, repo, job, INT64_MAX, baseline_runs)) {
    auto timing = load_timing(db, load_run(db, run.key).value().run);
    if (!timing.spans.empty()) timings.push_back(std::move(timing));
  }
  if (timings.empty()) {
    throw NotFound{fmt::format("no recent green trunk run of the job \"{}\" has durations", printable(job))};
  }
  return usual_timing(timings);
}

}  // namespace redcause
