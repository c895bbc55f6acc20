// How the common test runners are told to run only some tests.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/verdict.hpp"

namespace redcause {

struct TestFilter {
  std::vector<std::string> runner;  ///< Such as `go test`. Empty if each project has a test program of its own.
  std::vector<std::string>
      arguments;         ///< Added to a command of that runner, they select the tests, and maybe a few more.
  std::string variable;  ///< If the runner has one, it does the same from behind `make` or a script.
  std::string value;
};

/// A regular expression that matches the text itself.
std::string as_regex(std::string_view text);
/// "TestPool/closed" for "example.com/db.TestPool/closed".
std::string_view without_go_package(std::string_view test);

/// Nothing unless all are failed tests of one runner that is known.
std::optional<TestFilter> filter_for(std::span<const Failure> failures);

/// A shell command that runs just these failed tests, or nothing.
std::string rerun_command(std::span<const Failure> failures);
/// For the run's failed tests, as far as they have the same runner as the first.
std::string rerun_command(const Verdict& verdict);

}  // namespace redcause
