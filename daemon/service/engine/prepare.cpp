#include "service/engine/prepare.hpp"

#include <fmt/core.h>

#include "scan/extract/findings.hpp"
#include "scan/extract/junit.hpp"
#include "scan/timing/junit_times.hpp"
#include "scan/timing/stopwatch.hpp"
#include "service/engine/redact_fact.hpp"
#include "service/engine/scan_file.hpp"
#include "service/engine/scanner_hash.hpp"
#include "store/timings.hpp"

namespace redcause {
namespace {

ScannedLog scan_reports(const std::vector<std::string>& reports, Matcher& matcher) {
  Scan all;
  Hasher content;
  std::size_t failures = 0;
  std::vector<TestReport> parsed;
  for (const auto& xml : reports) {
    auto one = scan_junit(matcher, parsed.emplace_back(parse_report(xml, "junit")));
    failures += one.candidates.size() + one.recovered.size();
    if (failures > Findings::max_causes) {
      one = {.cut = fmt::format("the reports have more than {} failures", Findings::max_causes), .digest = one.digest};
    }
    add_report(all, one);
    content.add(xml);
  }
  if (all.cut.empty()) all.cut = none_is_known(parsed);
  FrameWriter no_text;
  ScannedLog scanned{std::move(all), no_text, scanner_hash(matcher.patterns().hash())};
  scanned.content = content.result();
  scanned.timing = packed_timing(time_junit(matcher, parsed, Detail::stored));
  return scanned;
}

}  // namespace

PreparedEvent prepare(Event event, const PatternCatalog& catalog, Matchers& matchers,
                      const std::filesystem::path& folder) {
  PreparedEvent prepared{.fact = std::move(event.fact)};
  redact_fact(prepared.fact, catalog);
  const auto* run = std::get_if<Run>(&prepared.fact);
  if (run == nullptr) return prepared;
  prepared.patterns = catalog.for_repo(run->repo);
  const auto matcher = matchers.of(prepared.patterns);

  if (event.log || !event.log_file.empty()) {
    FrameWriter text;
    Stopwatch stopwatch{Detail::stored};
    Scanner::Options options{.may_have_failed = run->failed() || !run->ended(),
                             .recorder = [&](std::string_view lines) {
                               text.add(lines);
                               stopwatch.add(lines);
                             }};
    auto scan = event.log ? scan_text(*matcher, *event.log, std::move(options))
                          : scan_file(*matcher, folder / event.log_file, std::move(options));
    prepared.log.emplace(std::move(scan), text, scanner_hash(prepared.patterns->hash()));
    prepared.log->timing = packed_timing(stopwatch.finish());
  }
  for (const auto& path : event.junit_files) event.junit.push_back(read_text(folder / path, max_junit_bytes));
  if (!event.junit.empty()) prepared.junit = scan_reports(event.junit, *matcher);
  return prepared;
}

}  // namespace redcause
