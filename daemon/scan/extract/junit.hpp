// The failures in a test report. As in the API, "JUnit" stands for a report in any of the formats.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/scan.hpp"
#include "scan/extract/test_report.hpp"
#include "scan/match/matcher.hpp"

namespace redcause {

/// A report's failed, passed, skipped and rerun tests.
Scan scan_junit(Matcher& matcher, const TestReport& report);

/// Says so if there are reports and none is in a known format. Beside one that is, other XML is passed over.
std::string none_is_known(std::span<const TestReport> reports);

/// Whole lines without their secrets.
std::string redacted(Matcher& matcher, std::string_view text);
/// A name that changes gains a short hash, so that two stay two.
std::string redacted_name(Matcher& matcher, std::string_view name);

/// Adds a report's scan to that of the same run's log. A test that both name keeps the log's line and signature.
void add_report(Scan& log, const Scan& report);

}  // namespace redcause
