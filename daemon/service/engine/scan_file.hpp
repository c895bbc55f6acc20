#pragma once

#include <optional>
#include <string>

#include "scan/extract/scanner.hpp"
#include "scan/extract/test_report.hpp"
#include "scan/source/log_archive.hpp"

namespace redcause {

/// Scans the archive's current member, which may be a log or a JUnit report. Throws InputError, naming `name`.
/// A report is left in `report`, if that is given.
Scan scan_member(Matcher& matcher, LogArchive& archive, std::string_view name, Scanner::Options options,
                 std::optional<TestReport>* report = nullptr);

/// Scans a file that holds one log or report. Throws InputError, also for a zip of several.
Scan scan_file(Matcher& matcher, const std::filesystem::path& path, Scanner::Options options);

}  // namespace redcause
