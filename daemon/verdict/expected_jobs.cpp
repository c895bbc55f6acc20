#include "verdict/expected_jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

namespace redcause {
namespace {

constexpr int min_pulls = 3;
constexpr double usual_share = 0.9;
constexpr Time min_wait = hour;

using Names = std::set<std::string_view>;

/// The top folders that a change touches. Files at the top count by their own names.
Names areas_of(const Files& files) {
  Names areas;
  if (!files) return areas;
  for (const std::string_view file : *files) areas.insert(file.substr(0, file.find('/')));
  return areas;
}

struct Summary {
  explicit Summary(const TestedHead& head) : areas{areas_of(head.files)} {
    for (const auto& run : head.runs) {
      first = std::min(first, run.started);
      last = std::max(last, run.time);
      all_passed = all_passed && (run.conclusion == Conclusion::success || run.conclusion == Conclusion::skipped);
      reported.insert(run.job);
      if (run.conclusion == Conclusion::skipped || run.optional) continue;
      auto& time = ran.try_emplace(run.job, run.time).first->second;
      time = std::min(time, run.time);
    }
  }

  Names areas;
  Names reported;
  std::map<std::string_view, Time> ran;  ///< When each job first had a result.
  Time first = INT64_MAX;
  Time last = 0;
  bool all_passed = true;
};

}  // namespace

ExpectedJobs expected_jobs(const TestedHead& own, std::span<const TestedHead> recent, const GateClock& clock) {
  const Summary head{own};
  // The gate already waits for a head that nothing has tested.
  if (head.reported.empty()) return {};
  const std::vector<Summary> others(recent.begin(), recent.end());
  struct Usual {
    int pulls = 0;
    Time delay = 0;  ///< The longest from a head's first start to this job's result.
  };
  std::map<std::string_view, Usual> jobs;
  auto latest_event = clock.newest_commit;
  for (const auto& other : others) {
    latest_event = std::max(latest_event, other.last);
    for (const auto& [job, time] : other.ran) {
      if (head.reported.contains(job)) continue;
      auto& usual = jobs[job];
      usual = {usual.pulls + 1, std::max(usual.delay, time - other.first)};
    }
  }
  latest_event = std::min(latest_event, clock.now);

  ExpectedJobs expected;
  for (const auto& [job, usual] : jobs) {
    int without = 0;
    bool filtered_by_path = false;
    for (const auto& other : others) {
      // A head that failed may have stopped before this job, and a new one may not have got to it.
      if (other.ran.contains(job) || other.reported.empty() || !other.all_passed ||
          latest_event < other.first + usual.delay)
        continue;
      ++without;
      filtered_by_path = filtered_by_path || (!head.areas.empty() && other.areas == head.areas &&
                                              std::ranges::none_of(others, [&, name = job](const Summary& one) {
                                                return one.areas == head.areas && one.ran.contains(name);
                                              }));
    }
    if (usual.pulls < min_pulls || usual.pulls < usual_share * (usual.pulls + without) || filtered_by_path) continue;
    // A job that is not meant for this PR never comes, so the wait must end, also where nothing else happens.
    const auto wait = std::max(2 * usual.delay, min_wait);
    if (latest_event > head.last + wait || clock.now > clock.pull_changed + wait) continue;
    expected.missing.emplace_back(job);
    expected.wait_ends = std::max(expected.wait_ends, clock.pull_changed + wait + 1);
  }
  return expected;
}

std::vector<std::string> unretested_jobs(const TestedHead& own, std::span<const TestedHead> earlier) {
  if (!own.files) return {};
  const Summary head{own};
  const Names files{own.files->begin(), own.files->end()};
  auto seen = head.reported;
  std::vector<std::string> jobs;
  for (const auto& old : earlier) {
    const Summary summary{old};
    // A job may be gone for good if the PR has taken back a file, or if a new name has appeared.
    const bool may_come = old.files &&
                          std::ranges::all_of(*old.files, [&](auto& file) { return files.contains(file); }) &&
                          std::ranges::includes(summary.reported, head.reported);
    for (const auto& run : old.runs) {
      if (run.conclusion == Conclusion::success) seen.insert(run.job);
    }
    for (const auto& run : old.runs) {
      if (run.blamed && !run.optional && seen.insert(run.job).second && may_come) jobs.push_back(run.job);
    }
    for (const auto& run : old.runs) {
      if (run.conclusion >= Conclusion::failure) seen.insert(run.job);
    }
  }
  std::ranges::sort(jobs);
  return jobs;
}

void await_expected_jobs(Gate& gate, const ExpectedJobs& expected) {
  if (expected.missing.empty()) return;
  if (gate.passes()) {
    const auto more = std::ssize(expected.missing) - 1;
    gate.summary = fmt::format("{} has not started, and nearly every recent PR ran it{}.",
                               backticked(printable(expected.missing.front(), 60)),
                               more == 0 ? "" : fmt::format("; the same goes for {}", counted(more, "more job")));
  }
  for (const auto& job : expected.missing) gate.blocking.push_back({.why = Gate::Why::not_started, .job = job});
  gate.recheck_at = expected.wait_ends;
}

}  // namespace redcause
