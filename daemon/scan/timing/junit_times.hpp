#pragma once

#include <span>

#include "scan/extract/test_report.hpp"
#include "scan/match/matcher.hpp"
#include "scan/timing/ledger.hpp"

namespace redcause {

/// The durations in one run's JUnit reports, with secrets in their names redacted.
Timing time_junit(Matcher& matcher, std::span<const TestReport> reports, Detail detail);

}  // namespace redcause
