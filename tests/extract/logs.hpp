#pragma once

#include <string>
#include <vector>

#include "scan/extract/scanner.hpp"
#include "scan/extract/select.hpp"
#include "scan/match/builtin.hpp"
#include "support/catch.hpp"

namespace redcause::test {

using Names = std::vector<std::string>;

inline Matcher& builtin_matcher() {
  static Matcher matcher{load_patterns({})};
  return matcher;
}

/// The failures of a job that is known to have failed.
inline std::vector<Failure> failures_in(const std::string& log, const std::string& green_log = "") {
  const auto printed = scan_text(builtin_matcher(), green_log).digest.printed;
  return select_failures(scan_text(builtin_matcher(), log), Ended::failed,
                         [&](Hash hash) { return std::ranges::binary_search(printed, hash); });
}

/// Each failure's subject, or else its message.
inline Names names_of(const std::vector<Failure>& failures) {
  Names names;
  for (const auto& failure : failures) names.push_back(failure.subject.empty() ? failure.message : failure.subject);
  return names;
}

inline Names names_in(const std::string& log, const std::string& green_log = "") {
  return names_of(failures_in(log, green_log));
}

inline Failure only_failure_in(const std::string& log) {
  const auto failures = failures_in(log);
  CAPTURE(log, names_of(failures));
  REQUIRE(failures.size() == 1);
  return failures.front();
}

/// Lines of a job that goes about its work.
inline std::string work(int lines) {
  std::string text;
  for (int i = 0; i < lines; ++i) text += "packing part " + std::to_string(i) + "\n";
  return text;
}

}  // namespace redcause::test
