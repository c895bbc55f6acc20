#include "views/test_selection.hpp"

#include <algorithm>

#include <boost/json/array.hpp>
#include <boost/json/serialize.hpp>

#include "base/text.hpp"
#include "views/rerun.hpp"

namespace redcause {
namespace {

using Words = std::vector<std::string>;

/// It matches no name if there are no tests. go test takes one expression for each level of subtests.
std::string whole_names(TestRunner runner, const Words& tests) {
  Words alternatives;
  for (const auto& test : tests) {
    Words levels;
    for (const auto level : runner == TestRunner::go ? split(without_go_package(test), "/") : split(test, "")) {
      levels.push_back('^' + as_regex(level) + '$');
    }
    alternatives.push_back(join(levels, "/"));
  }
  return tests.empty() ? "^$" : join(alternatives, "|");
}

Words pytest_plugin(const Words& tests) {
  return {"import pytest",
          "",
          "QUARANTINED = " + boost::json::serialize(boost::json::array(tests.begin(), tests.end())),
          "",
          "",
          "def pytest_collection_modifyitems(items):",
          "    for item in items:",
          "        if item.nodeid in QUARANTINED:",
          "            item.add_marker(pytest.mark.skip(reason=\"in quarantine\"))",
          "",
          "",
          "def pytest_terminal_summary(terminalreporter):",
          "    # These lines tell redcause that the run shows no fix.",
          "    for report in terminalreporter.stats.get(\"skipped\", []):",
          "        if report.nodeid in QUARANTINED:",
          "            terminalreporter.write_line(report.nodeid + \" SKIPPED (in quarantine)\")"};
}

}  // namespace

bool can_select(TestRunner runner, std::string_view test) {
  switch (runner) {
    case TestRunner::pytest: return has(test, ".py::") && !test.starts_with('-') && !test.starts_with('@');
    case TestRunner::gtest:
      return std::ranges::all_of(test, [](char c) { return is_alnum(c) || c == '_' || c == '.' || c == '/'; });
    default: return true;
  }
}

Words arguments_to_run(TestRunner runner, const Words& tests) {
  switch (runner) {
    case TestRunner::pytest: return tests.empty() ? Words{"--collect-only"} : tests;
    case TestRunner::gtest: return {"--gtest_filter=" + (tests.empty() ? "-*" : join(tests, ":"))};
    case TestRunner::ctest: return {"-R", whole_names(runner, tests)};
    case TestRunner::go: break;
  }
  return {"-run=" + whole_names(runner, tests)};
}

Words lines_to_skip(TestRunner runner, const Words& tests) {
  switch (runner) {
    case TestRunner::pytest: return pytest_plugin(tests);
    case TestRunner::gtest: return {"--gtest_filter=*-" + join(tests, ":")};
    case TestRunner::ctest: return {"-E", whole_names(runner, tests)};
    case TestRunner::go: break;
  }
  return {"-skip=" + whole_names(runner, tests)};
}

}  // namespace redcause
