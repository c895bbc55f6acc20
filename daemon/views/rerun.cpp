#include "views/rerun.hpp"

#include <algorithm>
#include <array>

#include "base/shell.hpp"
#include "base/sorted.hpp"

namespace redcause {
namespace {

using Words = std::vector<std::string>;

/// Past this a filter is too long to read, and saves little.
constexpr std::size_t max_tests = 50;

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(has(special, {&c, 1}) ? "\\" : "").push_back(c);
  return result;
}

std::string_view before(std::string_view text, std::string_view marks) {
  return text.substr(0, text.find_first_of(marks));
}

std::string_view after_last(std::string_view text, std::string_view mark) {
  const auto at = text.rfind(mark);
  return at == std::string_view::npos ? text : text.substr(at + mark.size());
}

template <class Transform>
Words each(const Words& tests, Transform transform) {
  Words words;
  for (const auto& test : tests) words.emplace_back(transform(std::string_view{test}));
  sort_without_repeats(words);
  return words;
}

Words repeated(const std::string& flag, const Words& values) {
  Words words;
  for (const auto& value : values) words.insert(words.end(), {flag, value});
  return words;
}

std::string any_of(const Words& names) {
  return '(' + join(each(names, as_regex), "|") + ')';
}

/// "adds" for "shop.CartTest.adds(int)[2]".
std::string_view method_of(std::string_view test) {
  return after_last(after_last(before(test, "[( "), "::"), ".");
}

/// "adds tax" for "src/cart.test.js > cart > adds tax". Runners differ in how they join the rest.
std::string_view title_of(std::string_view test) {
  return after_last(after_last(test, " > "), " › ");
}

TestFilter pytest(const Words& tests) {
  // Use -k, which narrows what the command selects. Test ids would be run in addition to any folder that it names.
  const Words arguments{"-k", join(each(tests, method_of), " or ")};
  return {{"pytest"}, arguments, "PYTEST_ADDOPTS", shell_command(arguments)};
}

TestFilter unittest(const Words& tests) {
  return {{"python3", "-m", "unittest"}, repeated("-k", each(tests, method_of))};
}

TestFilter go(const Words& tests) {
  const auto function_of = [](std::string_view test) { return before(without_go_package(test), "/"); };
  const auto flag = "-run=^" + any_of(each(tests, function_of)) + '$';
  return {{"go", "test", "./..."}, {"-count=1", flag}, "GOFLAGS", "-count=1 " + flag};
}

TestFilter cargo(const Words& tests) {
  Words arguments{"--", "--exact"};
  arguments.insert(arguments.end(), tests.begin(), tests.end());
  return {{"cargo", "test"}, arguments};
}

TestFilter ctest(const Words& tests) {
  return {{"ctest"}, {"-R", '^' + any_of(tests) + '$', "--output-on-failure"}};
}

TestFilter googletest(const Words& tests) {
  return {.variable = "GTEST_FILTER", .value = join(each(tests, [](auto test) { return before(test, ", "); }), ":")};
}

TestFilter jest(const Words& tests) {
  return {{"npx", "jest"}, {"-t", any_of(each(tests, title_of)) + '$'}};
}

TestFilter vitest(const Words& tests) {
  return {{"npx", "vitest", "run"}, jest(tests).arguments};
}

TestFilter mocha(const Words& tests) {
  return {{"npx", "mocha"}, {"-g", any_of(each(tests, title_of)) + '$'}};
}

TestFilter playwright(const Words& tests) {
  const auto without_project = [](std::string_view test) { return title_of(test.substr(0, test.rfind(" ["))); };
  return {{"npx", "playwright", "test"}, {"-g", any_of(each(tests, without_project))}};
}

TestFilter node(const Words& tests) {
  return {{"node", "--test"}, {"--test-name-pattern=^" + any_of(each(tests, title_of)) + '$'}};
}

TestFilter surefire(const Words& tests) {
  const auto selector = [](std::string_view test) {
    std::string name{before(test, "[( ")};
    const auto dot = name.rfind('.');
    if (dot != std::string::npos && is_lower(name[dot + 1])) name[dot] = '#';
    return name;
  };
  return {{"mvn", "test"}, {"-Dtest=" + join(each(tests, selector), ","), "-Dsurefire.failIfNoSpecifiedTests=false"}};
}

TestFilter gradle(const Words& tests) {
  const auto selector = [](std::string_view test) {
    std::string name{before(test, "[(")};
    if (const auto at = name.rfind(" > "); at != std::string::npos) name.replace(at, 3, ".");
    return name;
  };
  return {{"./gradlew", "test"}, repeated("--tests", each(tests, selector))};
}

TestFilter rspec(const Words& tests) {
  const auto arguments = repeated("-e", tests);
  return {{"rspec"}, arguments, "SPEC_OPTS", shell_command(arguments)};
}

TestFilter phpunit(const Words& tests) {
  return {{"phpunit"}, {"--filter", "/::" + any_of(each(tests, method_of)) + "( |$)/"}};
}

TestFilter dotnet(const Words& tests) {
  const auto condition = [](std::string_view test) {
    return "FullyQualifiedName=" + escaped(before(test, "("), R"(\)&|=!~)");
  };
  return {{"dotnet", "test"}, {"--filter", join(each(tests, condition), "|")}};
}

struct Runner {
  std::string_view tool;  ///< As its patterns' ids start.
  TestFilter (*filter)(const Words& tests);
};

constexpr auto runners = std::to_array<Runner>({{"pytest", pytest},
                                                {"unittest", unittest},
                                                {"go", go},
                                                {"cargo", cargo},
                                                {"ctest", ctest},
                                                {"gtest", googletest},
                                                {"jest", jest},
                                                {"vitest", vitest},
                                                {"mocha", mocha},
                                                {"playwright", playwright},
                                                {"node-test", node},
                                                {"surefire", surefire},
                                                {"gradle", gradle},
                                                {"rspec", rspec},
                                                {"phpunit", phpunit},
                                                {"vstest", dotnet}});

/// A name comes from a log, and must not become an option of the runner.
bool names_a_test(const Failure& failure) {
  const auto& name = failure.subject;
  return failure.kind == Kind::test && !name.empty() && name != failure.file && !name.starts_with('-') &&
         !name.starts_with('@');
}

}  // namespace

std::string as_regex(std::string_view text) {
  return escaped(text, R"(\^$.|?*+()[]{})");
}

std::string_view without_go_package(std::string_view test) {
  const auto start = std::min({test.find(".Test"), test.find(".Example"), test.find(".Fuzz")});
  return test.starts_with("Test") || start == std::string_view::npos ? test : test.substr(start + 1);
}

std::optional<TestFilter> filter_for(std::span<const Failure> failures) {
  if (failures.empty() || failures.size() > max_tests) return std::nullopt;
  const auto tool = tool_of(failures.front().pattern);
  const auto* runner = std::ranges::find(runners, tool, &Runner::tool);
  Words tests;
  for (const auto& failure : failures) {
    if (runner == runners.end() || tool_of(failure.pattern) != tool || !names_a_test(failure)) return std::nullopt;
    tests.push_back(failure.subject);
  }
  sort_without_repeats(tests);
  return runner->filter(tests);
}

std::string rerun_command(std::span<const Failure> failures) {
  auto filter = filter_for(failures);
  if (!filter) return {};
  if (filter->runner.empty()) return "export " + filter->variable + '=' + shell_word(filter->value);
  // With no folder in the command, pytest takes its own ids, which are exact.
  const auto is_id = [](const Failure& failure) { return has(failure.subject, ".py::"); };
  if (filter->runner.front() == "pytest" && std::ranges::all_of(failures, is_id)) {
    filter->arguments.clear();
    for (const auto& failure : failures) filter->arguments.push_back(failure.subject);
    sort_without_repeats(filter->arguments);
  }
  return shell_command(filter->runner) + ' ' + shell_command(filter->arguments);
}

std::string rerun_command(const Verdict& verdict) {
  std::vector<Failure> tests;
  for (const auto& [failure, decision] : verdict.failures) {
    if (tests.size() > max_tests) break;
    if (names_a_test(failure) && (tests.empty() || tool_of(failure.pattern) == tool_of(tests.front().pattern))) {
      tests.push_back(failure);
    }
  }
  return rerun_command(tests);
}

}  // namespace redcause
