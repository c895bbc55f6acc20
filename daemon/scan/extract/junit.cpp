#include "scan/extract/junit.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "scan/extract/findings.hpp"
#include "scan/extract/scanner.hpp"
#include "scan/extract/signature.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_message = 2000;

std::string reason_in(const std::vector<std::string_view>& lines) {
  // GoogleTest's first line is only a position.
  auto line = std::ranges::find_if(lines, [](auto text) { return has(trim(text), " "); });
  if (line == lines.end()) return std::string{lines.empty() ? "" : trim(lines.front())};
  std::string reason{trim(*line)};
  // A heading such as "Expected equality of these values:" is the same for every assertion.
  for (int more = reason.ends_with(':') ? 4 : 0; more > 0 && ++line != lines.end(); --more) {
    if (!is_space(line->front()) || trim(*line).starts_with("at ")) break;
    reason.append(" ").append(trim(*line));
  }
  return reason;
}

Failure completed(Failure failure) {
  sign(failure);
  shorten(failure);
  failure.text = failure.subject + (failure.message.empty() ? "" : ": ") + failure.message;
  return failure;
}

/// A report names a test by module and class, and a log often by file: tests.a.Suite.x is tests/a.py::Suite::x.
bool is_one_test(std::string_view in_log, std::string_view in_report) {
  if (test_key(in_log) != test_key(in_report)) {
    // jest-junit joins the suites and the title with spaces, and leaves out the file.
    auto parts = split(in_log, ">");
    if (parts.size() < 2) return false;
    std::string title;
    for (const auto part : std::span{parts}.subspan(has(parts.front(), ".") ? 1 : 0)) {
      title.append(title.empty() ? "" : " ").append(trim(part));
    }
    const auto words = [](std::string_view text) {
      auto all = split(text, " .");
      std::erase(all, "›");
      return all;
    };
    return words(title) == words(in_report);
  }
  auto logged = name_parts(in_log);
  std::erase(logged, "py");
  const auto reported = name_parts(in_report);
  return logged.size() < 2 || reported.size() < 2 || logged[logged.size() - 2] == reported[reported.size() - 2];
}

class ReportReader {
public:
  explicit ReportReader(Matcher& matcher) : m_matcher{matcher} {}

  void read_test(const TestReport::Case& test) {
    std::optional<Failure> failure;
    std::set<Hash> reasons;
    for (const auto& problem : test.problems) {
      if (m_scan.candidates.size() + m_scan.recovered.size() >= Findings::max_causes) {
        m_scan.cut = fmt::format("a report has more than {} failures", Findings::max_causes);
        return;
      }
      auto next = read_failure(test, problem);
      if (problem.passed_later) {
        m_scan.recovered.push_back(completed(std::move(next)));
      } else if (!reasons.insert(next.signature).second) {
        continue;
      } else if (failure) {
        failure->message += reason_separator + next.message;
      } else {
        failure = std::move(next);
      }
    }
    if (failure) {
      m_scan.candidates.push_back({.failure = completed(std::move(*failure)), .first_seen = test.problems.back().line});
    } else {
      TestResults::record(test.skipped ? Role::test_skip : Role::test_pass, "junit-xml", test.name, m_scan.digest);
    }
  }

  Scan finish() {
    // Go's parent tests fail along with their subtests.
    for (auto& parent : m_scan.candidates) {
      parent.yielded =
          std::ranges::any_of(m_scan.candidates, [prefix = parent.failure.subject + '/'](const auto& other) {
            return other.failure.subject.starts_with(prefix);
          });
    }
    m_scan.endings.emplace_back();
    for (const auto& candidate : m_scan.candidates) m_scan.digest.printed.push_back(candidate.failure.signature);
    m_scan.digest.normalise();
    return std::move(m_scan);
  }

private:
  std::string safe(std::string_view text) {
    return text.empty() ? "" : printable(trim(redacted(m_matcher, text)), 1000);
  }

  Failure read_failure(const TestReport::Case& test, const TestReport::Problem& problem) {
    std::string_view stated = trim(problem.message);
    if (stated == "Failed") stated = {};
    const auto& details = problem.details;
    const auto lines_text =
        redacted(m_matcher, fmt::format("{}\n{}", details.starts_with(stated) ? "" : stated, details));
    auto lines = split(lines_text, "\r\n");
    std::erase_if(lines, [](auto line) { return trim(line).empty(); });
    lines.resize(std::min<std::size_t>(lines.size(), Excerpt::max_lines));

    const auto line = problem.line;
    Failure failure{.line = line,
                    .excerpt = {line, line + std::max<LineNumber>(std::ssize(lines), 1) - 1, {}},
                    .pattern = "junit-xml.failure",
                    .kind = Kind::test,
                    .subject = redacted_name(m_matcher, test.name),
                    .message = printable(reason_in(lines), max_message),
                    .file = printable(checkout_path(safe(test.file))),
                    .suite = safe(test.suite)};
    if (has(test.name, "[build failed]")) {
      failure.kind = Kind::compile;
      failure.stops = true;
      if (lines.size() > 1) failure.message = printable(trim(lines.back()), max_message);
    }
    for (const auto each : lines) {
      failure.excerpt.text.append(failure.excerpt.text.empty() ? "" : "\n") += printable(each);
    }
    sign(failure);
    return failure;
  }

  Matcher& m_matcher;
  Scan m_scan;
};

}  // namespace

std::string redacted(Matcher& matcher, std::string_view text) {
  std::string result;
  scan_text(matcher, text, {.depth = Depth::failures, .recorder = [&](auto lines) { result += lines; }});
  return result;
}

std::string redacted_name(Matcher& matcher, std::string_view name) {
  const auto safe = redacted(matcher, name);
  if (trim(safe) == trim(name)) return std::string{name};
  return fmt::format("{} #{}", trim(safe), to_hex(hash_of(name)).substr(0, 6));
}

Scan scan_junit(Matcher& matcher, const TestReport& report) {
  ReportReader reader{matcher};
  for (const auto& test : report.cases) reader.read_test(test);
  auto scan = reader.finish();
  if (scan.cut.empty()) scan.cut = report.unlisted;
  return scan;
}

std::string none_is_known(std::span<const TestReport> reports) {
  const auto is_known = [](const TestReport& report) { return report.unknown_root.empty(); };
  if (reports.empty() || std::ranges::any_of(reports, is_known)) return {};
  return fmt::format("a report starts with <{}>, and is not JUnit, NUnit, xUnit.net or TRX",
                     reports.front().unknown_root);
}

void add_report(Scan& log, const Scan& report) {
  if (log.endings.empty()) log.endings.emplace_back();
  std::set<Hash> signatures;
  std::multimap<Hash, std::string> tests;  // By their keys, or under 0 if they may be Jest's.
  for (const auto& known : log.candidates) {
    const auto& failure = known.failure;
    if (std::ranges::count(log.endings, known.step, &Ending::step) == 0) continue;
    signatures.insert(hash_of(failure.suite, failure.signature));
    if (failure.tier == Tier::cause)
      tests.emplace(has(failure.subject, ">") ? 0 : test_key(failure.subject), failure.subject);
  }
  for (auto candidate : report.candidates) {
    const auto& name = candidate.failure.subject;
    const auto is_among = [&](Hash key) {
      const auto [first, last] = tests.equal_range(key);
      const auto found = std::find_if(first, last, [&](const auto& test) { return is_one_test(test.second, name); });
      if (found == last) return false;
      // It stands for the test in one suite only.
      if (!candidate.failure.suite.empty()) tests.erase(found);
      return true;
    };
    if (signatures.contains(hash_of(candidate.failure.suite, candidate.failure.signature))) continue;
    if (is_among(test_key(name)) || is_among(0)) continue;
    candidate.step = log.endings.front().step;
    candidate.first_seen += log.lines;
    log.candidates.push_back(std::move(candidate));
    if (log.outcome == Outcome::passed) log.outcome = Outcome::unstated;
  }
  log.recovered.insert(log.recovered.end(), report.recovered.begin(), report.recovered.end());
  if (log.cut.empty()) log.cut = report.cut;
  for (const auto list : {&Digest::printed, &Digest::passed, &Digest::skipped, &Digest::listing}) {
    std::vector<Hash> both;
    std::ranges::set_union(log.digest.*list, report.digest.*list, std::back_inserter(both));
    log.digest.*list = std::move(both);
  }
}

}  // namespace redcause
