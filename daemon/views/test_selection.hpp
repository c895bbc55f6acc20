// How pytest, GoogleTest, CTest and go test are told to run exactly some tests, or all but those.
#pragma once

#include <string>
#include <vector>

#include "base/enums.hpp"

namespace redcause {

/// Named as their patterns' ids start.
enum class TestRunner : std::uint8_t { pytest, gtest, ctest, go };
BOOST_DESCRIBE_ENUM(TestRunner, pytest, gtest, ctest, go)

/// A name comes from a log, and must not turn into an option or a wildcard.
bool can_select(TestRunner runner, std::string_view test);

/// The arguments that run only these tests. With no tests, they run none.
std::vector<std::string> arguments_to_run(TestRunner runner, const std::vector<std::string>& tests);

/// The arguments that leave these tests out. For pytest they are the lines of a plugin, since its `--deselect` also
/// leaves out every test whose name starts with one of them.
std::vector<std::string> lines_to_skip(TestRunner runner, const std::vector<std::string>& tests);

}  // namespace redcause
