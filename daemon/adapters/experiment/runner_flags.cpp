#include "adapters/experiment/runner_flags.hpp"

#include <algorithm>

#include "views/rerun.hpp"

namespace redcause {
namespace {

/// Whether the command is the runner itself, as in `pytest`, `python -m pytest` or `npx jest`, and not a script.
bool is_direct(const Invocation& invocation, std::string_view tool) {
  const auto program = tool == "surefire" ? "mvn" : tool == "node-test" ? "node" : tool == "vstest" ? "dotnet" : tool;
  const auto& words = invocation.words;
  const auto names_it = [&](const std::string& word) {
    const auto name = std::filesystem::path{word}.filename().native();
    return name == program || name == std::string{program} + 'w';
  };
  const auto found = std::ranges::find_if(words, names_it);
  // To `make pytest` or `npm run jest`, flags mean something else.
  return found != words.end() && std::none_of(words.begin(), found, [](const std::string& word) {
           return word == "make" || word == "npm" || word == "tox" || word == "just" || word == "-c";
         });
}

void extend_variable(Invocation& invocation, const std::string& name, const std::string& flags) {
  auto& value = invocation.variables[name];
  value.append(value.empty() ? "" : " ").append(flags);
}

void add_arguments(Invocation& invocation, std::string_view tool, std::span<const std::string> arguments) {
  auto& words = invocation.words;
  if (arguments.front() == "--" && std::ranges::count(words, "--") > 0) arguments = arguments.subspan(1);
  // Node reads no flags after a file's name.
  const auto at = tool == "node-test" ? std::ranges::find(words, "--test") : words.end();
  words.insert(at, arguments.begin(), arguments.end());
}

}  // namespace

std::optional<Invocation> narrowed(Invocation invocation, std::span<const Failure> failures) {
  const auto filter = filter_for(failures);
  if (!filter) return std::nullopt;
  const auto tool = tool_of(failures.front().pattern);
  if (filter->runner.empty()) {
    invocation.variables[filter->variable] = filter->value;
  } else if (!filter->variable.empty()) {
    extend_variable(invocation, filter->variable, filter->value);
  } else if (is_direct(invocation, tool)) {
    add_arguments(invocation, tool, filter->arguments);
  } else {
    return std::nullopt;
  }
  return invocation;
}

Invocation running_all_tests(Invocation invocation) {
  auto& words = invocation.words;
  const auto test = std::ranges::find(words, "test");
  if (is_direct(invocation, "cargo") && test != words.end() && std::ranges::count(words, "--no-fail-fast") == 0) {
    words.insert(test + 1, "--no-fail-fast");
  }
  // CTest otherwise says only "Failed", whatever went wrong.
  invocation.variables.emplace("CTEST_OUTPUT_ON_FAILURE", "1");
  return invocation;
}

Invocation without_test_caches(Invocation invocation) {
  extend_variable(invocation, "GOFLAGS", "-count=1");
  return invocation;
}

Invocation naming_passes(Invocation invocation, std::span<const Failure> failures) {
  const auto failed_in = [&](std::string_view tool) {
    return std::ranges::any_of(failures, [&](const Failure& failure) { return tool_of(failure.pattern) == tool; });
  };
  if (failed_in("go")) extend_variable(invocation, "GOFLAGS", "-v");
  if (failed_in("pytest")) extend_variable(invocation, "PYTEST_ADDOPTS", "-rfEp");
  const std::map<std::string_view, std::vector<std::string>> flags{{"pytest", {"-rfEp"}},
                                                                   {"unittest", {"-v"}},
                                                                   {"jest", {"--verbose"}},
                                                                   {"vitest", {"--reporter=verbose"}},
                                                                   {"cargo", {"--", "--format=pretty"}}};
  for (const auto& [tool, arguments] : flags) {
    if (failed_in(tool) && is_direct(invocation, tool)) add_arguments(invocation, tool, arguments);
  }
  return invocation;
}

}  // namespace redcause
