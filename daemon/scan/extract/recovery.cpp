// What a scanner does when a log shows that a failure was harmless after all.
#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "model/set_aside.hpp"
#include "scan/extract/assembly.hpp"
#include "scan/extract/scanner.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_recovered = 600;

using Finding = Findings::Finding;

}  // namespace

void Scanner::recover(const Reading& marker) {
  if (!marker.subject().empty()) {
    recover_regions(marker);
    return;
  }
  const auto& pattern = marker.pattern();
  if (!pattern.above.empty() && marker.above() == 0) return;
  const auto nearby = pattern.before > 0 ? std::max<LineNumber>(1, marker.line() - pattern.before) : 0;
  const auto since = pattern.above.empty() ? nearby : marker.above();
  auto dropped = m_findings.drop(
      since,
      [&](const Finding& finding) {
        return finding.step == m_steps.current() && in_reach(finding) &&
               (pattern.kinds.empty() || std::ranges::count(pattern.kinds, finding.reading.pattern().kind) > 0);
      },
      m_trace ? fmt::format("dropped: {} on line {} shows that the job went on", pattern.id, marker.line()) : "");
  // What is harmless must not come back as a guess.
  if (since > 0 && pattern.kinds.empty()) {
    for (auto line = since; line < marker.line(); ++line) note_marker(line);
    m_alarms.forget(since, marker.line(), name_of_stream(m_stream));
  }
  for (const auto& finding : dropped) {
    if (since > 0) note_marker(finding.reading.line());
  }
  set_aside(dropped);
  if (since == 0 && m_retried.size() < Findings::max_causes) std::ranges::move(dropped, std::back_inserter(m_retried));
}

void Scanner::recover_regions(const Reading& marker) {
  const auto why =
      m_trace ? fmt::format("dropped: line {} says that {} got over it", marker.line(), marker.subject()) : "";
  auto left = marker.value("count").empty() ? std::numeric_limits<std::size_t>::max() : marker.count();
  for (const auto& region : m_regions.take(marker)) {
    if (left == 0) break;
    const auto is_inside = [&](const Finding& finding) {
      return finding.reading.line() <= region.last && in_reach(finding);
    };
    const auto dropped = m_findings.drop(region.first, is_inside, why);
    if (!dropped.empty()) --left;
    set_aside(dropped);
    // Only a step's last lines can come back as a guess.
    for (auto line = std::max(region.first, marker.line() - Steps::Tail::max_lines); line <= region.last; ++line) {
      note_marker(line);
    }
    m_alarms.forget(region.first, region.last, name_of_stream(m_stream));
  }
}

/// For a runner that lists every failed attempt: a test with fewer failed attempts than runs passed in the end.
void Scanner::recover_by_attempts(const Reading& totals) {
  const auto since = std::exchange(m_attempts_counted_to, totals.line());
  std::map<std::string, std::size_t> attempts;
  for (const auto& finding : m_findings.all() | std::views::reverse) {
    const auto& reading = finding.reading;
    if (reading.line() <= since) break;
    if (!reading.value("attempt").empty() && in_reach(finding)) ++attempts[reading.subject()];
  }
  for (const auto& [test, failed] : attempts) {
    if (failed < totals.count()) recover_test(test, totals.line());
  }
}

/// For a rerun that names only its failures: an earlier failed test that it does not name has passed.
void Scanner::recover_earlier_run(const Reading& totals) {
  const auto is_tools = [&](const Finding& finding) {
    return finding.reading.pattern().kind == Kind::test && in_reach(finding) &&
           tool_of(finding.reading.pattern().id) == tool_of(totals.pattern().id);
  };
  std::map<Hash, std::string> tests;
  std::set<Hash> failed_again;
  for (const auto& finding : m_findings.all()) {
    if (!is_tools(finding) || finding.step != m_steps.current()) continue;
    auto test = finding.reading.subject();
    if (finding.reading.line() > totals.above()) failed_again.insert(test_key(test));
    tests.emplace(test_key(test), std::move(test));
  }
  // It may have been told to run only some of them.
  if (totals.count() < tests.size()) return;
  for (const auto& [key, test] : tests) {
    if (!failed_again.contains(key)) recover_test(test, totals.line());
  }
}

void Scanner::recover_test(const std::string& test, LineNumber line) {
  const auto dropped = m_findings.drop(
      0,
      [&](const Finding& finding) {
        const auto kind = finding.reading.pattern().kind;
        return (kind == Kind::test || kind == Kind::crash || kind == Kind::timeout) && in_reach(finding) &&
               same_test(finding.reading.subject(), test);
      },
      m_trace ? fmt::format("dropped: the test passed on line {}", line) : "");
  if (m_recovered.size() >= max_recovered || test.empty()) {
    set_aside(dropped);
    return;
  }
  for (const auto& finding : dropped) add_candidates(finding, m_recovered);
}

void Scanner::set_aside(const std::vector<Finding>& dropped) {
  if (m_depth != Depth::everything) return;
  for (const auto& finding : dropped) {
    m_alarms.forget(finding.reading.line(), finding.reading.last(), name_of_stream(finding.reading.stream()));
    const auto& pattern = finding.reading.pattern();
    if (pattern.tier != Tier::cause || !is_worth_doubting(pattern.kind) || !finding.reading.has_what_it_needs())
      continue;
    if (m_set_aside.size() >= Findings::max_causes) {
      m_scan.cut = fmt::format("the log calls more than {} failures harmless", Findings::max_causes);
      return;
    }
    add_candidates(finding, m_set_aside);
  }
}

}  // namespace redcause
