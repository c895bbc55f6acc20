// JUnit XML, as pytest, Surefire, GoogleTest, jest-junit and go-junit-report write it.
#pragma once

#include <string_view>

#include "model/scan.hpp"
#include "scan/match/matcher.hpp"

namespace pugi {
class xml_node;  // NOLINT(readability-identifier-naming)
}

namespace redcause {

constexpr std::size_t max_junit_bytes = std::size_t{256} << 20U;

/// Whether a file that starts so is a report, rather than a log.
bool looks_like_junit(std::string_view start);

/// A report's failed, passed, skipped and rerun tests. Throws InputError, naming `name`, for broken XML.
Scan scan_junit(Matcher& matcher, std::string_view xml, std::string_view name);

/// The name of a `testcase`, with its class.
std::string junit_test_name(const pugi::xml_node& test);

/// Whole lines without their secrets.
std::string redacted(Matcher& matcher, std::string_view text);
/// A name that changes gains a short hash, so that two stay two.
std::string redacted_name(Matcher& matcher, std::string_view name);

/// Adds a report's scan to that of the same run's log. A test that both name keeps the log's line and signature.
void add_report(Scan& log, const Scan& report);

}  // namespace redcause
