// Test reports in XML: JUnit's as most runners write it, NUnit 2 and 3, xUnit.net and Visual Studio's TRX.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/failure.hpp"

namespace redcause {

constexpr std::size_t max_junit_bytes = std::size_t{256} << 20U;

/// What a report says, whatever its format. Its text still holds any secrets.
struct TestReport {
  /// One reason for which a test failed.
  struct Problem {
    LineNumber line = 0;
    std::string message;
    std::string details;
    bool passed_later = false;
  };

  struct Case {
    std::string name;   ///< With its class.
    std::string owner;  ///< The class.
    std::string suite;  ///< Only where the name could be another suite's too.
    std::string file;
    std::string time;  ///< As the report gives it.
    bool skipped = false;
    std::vector<Problem> problems;
  };

  struct Suite {
    std::string name;
    std::string time;
    std::vector<std::string> inner_times;  ///< Of the suites in it, which `time` includes.
  };

  std::vector<Case> cases;
  std::vector<Suite> suites;
  std::string unlisted;      ///< Says so if a total counts more failures than the report lists.
  std::string unknown_root;  ///< The name of the outermost element, if this XML is no test report.
};

/// Whether a file that starts so is a report, rather than a log.
bool looks_like_junit(std::string_view start);

/// Throws InputError, naming `name`, for broken XML.
TestReport parse_report(std::string_view xml, std::string_view name);

}  // namespace redcause
