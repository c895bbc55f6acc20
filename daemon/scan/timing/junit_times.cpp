#include "scan/timing/junit_times.hpp"

#include <algorithm>

#include "scan/extract/junit.hpp"
#include "scan/timing/duration.hpp"

namespace redcause {
namespace {

/// A suite's time includes that of the suites in it, which are entered themselves.
std::optional<Millis> own_time(const TestReport::Suite& suite) {
  auto took = parse_duration(suite.time);
  if (!took) return std::nullopt;
  for (const auto& inner : suite.inner_times) *took -= parse_duration(inner).value_or(0);
  return std::max<Millis>(*took, 0);
}

}  // namespace

Timing time_junit(Matcher& matcher, std::span<const TestReport> reports, Detail detail) {
  // Names are redacted together at the end, but a secret that is cut by then would not be recognised.
  const auto safe_to_cut = [&](std::string_view name) {
    return std::string{trim(name.size() > Ledger::max_name_bytes ? redacted(matcher, name) : name)};
  };
  Ledger ledger{detail};
  for (const auto& report : reports) {
    for (const auto& suite : report.suites) {
      if (const auto took = own_time(suite)) ledger.add(Level::suite, safe_to_cut(suite.name), *took, 0);
    }
    for (const auto& test : report.cases) {
      if (const auto took = parse_duration(test.time)) {
        ledger.add_test("junit", Ledger::Basis::printed, {safe_to_cut(test.name), safe_to_cut(test.owner)}, *took, 0);
      }
    }
  }
  Timing timing;
  ledger.close(timing);

  std::string names;
  for (const auto& span : timing.spans) names += "- " + span.name + '\n';
  names = redacted(matcher, names);
  auto span = timing.spans.begin();
  for (const auto line : split(names, "\n")) (span++)->name = line.substr(2);
  return timing;
}

}  // namespace redcause
