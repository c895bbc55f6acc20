#include "service/engine/time_file.hpp"

#include <algorithm>

#include "scan/extract/select.hpp"
#include "scan/timing/junit_times.hpp"
#include "scan/timing/stopwatch.hpp"
#include "scan/timing/timeout.hpp"
#include "service/engine/scan_file.hpp"

namespace redcause {
namespace {

/// A step that is killed may print no end. It then took what was left of the limit.
void add_stopped_step(const Failure& timeout, Timing& timing) {
  const auto is_stopped = [&](const Span& span) { return span.level == Level::step && span.name == timeout.step; };
  const auto limit = explain_timeout(timeout, timing).limit;
  auto rest = limit;
  for (const auto& span : timing.spans) rest -= span.level == Level::step ? span.millis : 0;
  if (rest <= 0 || timeout.step.empty() || !timing.paces.empty() || std::ranges::any_of(timing.spans, is_stopped))
    return;
  timing.spans.push_back({.level = Level::step, .name = timeout.step, .millis = rest, .estimated = true});
  timing.total = std::max(timing.total, limit);
  rank(timing.spans);
}

}  // namespace

void time_logs(Matcher& matcher, const std::filesystem::path& path, const std::function<void(TimedLog)>& visit) {
  std::vector<TestReport> reports;
  for (const auto& file : files_below(path)) {
    LogArchive archive{file};
    auto member = archive.next();
    if (!member) visit({.name = file});
    for (; member; member = archive.next()) {
      TimedLog log{.name = member->empty() ? file.native() : file.native() + '/' + *member};
      Stopwatch stopwatch{Detail::full};
      std::optional<TestReport> report;
      const auto scan =
          scan_member(matcher, archive, log.name,
                      {.depth = Depth::failures, .recorder = [&](auto lines) { stopwatch.add(lines); }}, &report);
      if (report) {
        reports.push_back(std::move(*report));
        continue;
      }
      log.timing = stopwatch.finish();
      for (auto& failure : select_failures(scan, Ended::unknown, {})) {
        if (stopped_the_job(failure)) log.timeout = std::move(failure);
      }
      if (log.timeout) add_stopped_step(*log.timeout, log.timing);
      visit(std::move(log));
    }
  }
  if (!reports.empty()) visit({path, time_junit(matcher, reports, Detail::full)});
}

}  // namespace redcause
