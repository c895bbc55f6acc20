#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/known_names.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"
#include "views/flake_text.hpp"
#include "views/test_selection.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  std::string repo, owner, state, test, runner;
  std::int64_t days = 0;
  std::int64_t limit = 20;
  bool skip = false;
  bool json = false;
};

void print_record(const json::object& flake) {
  print(fmt::format("{}\n  {}\n", styled(Style::bold, failure_title(flake, 200)), flake_summary(flake)));
  if (const auto* since = flake.at("since").if_object(); since != nullptr && !field(*since, "first_bad").empty()) {
    const auto good = sha_field(*since, "last_good");
    print(fmt::format("  It began {}by {}, and first failed on {}.\n", good.empty() ? "" : "after " + good + " and ",
                      sha_field(*since, "first_bad"), time_field(*since, "time")));
  }
}

int show_flake(const Options& options) {
  const auto response = options.settings.client().call(
      get("/v1/flake", {{"repo", options.repo}, {"test", options.test}, {"days", std::to_string(options.days)}}));
  options.json ? print_json(response.json) : print_record(response.json.as_object());
  return exit_done;
}

int list_flaky(const Options& options) {
  auto client = options.settings.client();
  const auto response = client.call(get("/v1/flaky", {{"repo", options.repo},
                                                      {"owner", options.owner},
                                                      {"state", options.state},
                                                      {"days", std::to_string(options.days)},
                                                      {"limit", std::to_string(options.limit)}}));
  const auto& flakes = response.json.at("flaky").as_array();
  if (flakes.empty()) refuse_unknown_names(client, options.repo, options.owner);
  if (!options.json) {
    print(flakes.empty()
              ? "No flaky failures.\n"
              : styled(Style::bold, " runs minutes  PRs recovered  state        trend    signature         failure") +
                    '\n');
  }
  for (const auto& each : flakes) {
    const auto& flake = each.as_object();
    auto notes = owners_field(flake);
    if (const auto* excused = flake.if_contains("excused"); excused != nullptr && excused->is_object())
      notes += fmt::format("{}(excused by ruling {})", notes.empty() ? "" : " ", field(excused->as_object(), "ruling"));
    options.json
        ? print_json(flake)
        : print(fmt::format("{:>5} {:>7} {:>4} {:>9}  {:<11}  {:<7}  {}  {}{}\n", field(flake, "runs"),
                            field(flake, "minutes"), field(flake, "prs"), field(flake, "recovered"),
                            field(flake, "state"), field(flake, "trend"), styled(Style::dim, field(flake, "signature")),
                            failure_title(flake, 120), notes.empty() ? "" : styled(Style::dim, "  " + notes)));
  }
  return exit_done;
}

void print_for_runner(const json::array& flakes, TestRunner runner, bool skip) {
  std::vector<std::string> tests;
  for (const auto& each : flakes) {
    auto test = field(each.as_object(), "test");
    const auto pattern = field(each.as_object(), "pattern");
    const auto tool = enum_named<TestRunner>(tool_of(pattern));
    if (tool == runner && can_select(runner, test)) {
      tests.push_back(std::move(test));
    } else if (!tool || tool == runner) {
      complain(fmt::format("left out \"{}\", which is not known as a test's name in {}", test, name_of(runner)));
    }
  }
  print(join(skip ? lines_to_skip(runner, tests) : arguments_to_run(runner, tests), "\n") + '\n');
}

int list_quarantine(const Options& options) {
  const auto runner = enum_named<TestRunner>(options.runner);
  if (!runner && !options.runner.empty()) {
    throw InputError{
        fmt::format(R"(--for is "{}"; expected one of {})", printable(options.runner), enum_names<TestRunner>())};
  }
  if (options.skip && !runner) throw InputError{"--skip needs --for"};
  if (runner && (options.json || options.repo.empty())) throw InputError{"--for needs --repo, and takes no --json"};
  auto client = options.settings.client();
  const auto answer = client.call(get("/v1/quarantine", {{"repo", options.repo}, {"owner", options.owner}})).json;
  const auto& inside = answer.at("quarantine").as_array();
  if (inside.empty() && answer.at("waiting").as_array().empty())
    refuse_unknown_names(client, options.repo, options.owner);
  if (runner) {
    print_for_runner(inside, *runner, options.skip);
  } else if (options.json) {
    for (const auto& flake : inside) print_json(flake);
  } else {
    if (inside.empty()) print("No test is in quarantine.\n");
    for (const auto* list : {"quarantine", "waiting", "excused"}) {
      for (const auto& flake : answer.at(list).as_array()) print_record(flake.as_object());
    }
  }
  return exit_done;
}

}  // namespace

Command flaky_command() {
  const auto options = std::make_shared<Options>();
  Command command{"flaky",
                  "Rank flaky tests and other flakes by the runs that they cost",
                  {{"--repo", &options->repo, "Only this repository"},
                   {"--owner", &options->owner, "Only those of this owner, or of none"},
                   {"--state", &options->state, "Only these, separated by commas: flaky, quarantined, fixed, back"},
                   {"--test", &options->test, "Show the record of this one test; needs --repo"},
                   {"--days", &options->days, "How far to look back from the latest failure (default: 30)"},
                   {"--limit", &options->limit, "How many to list (default: 20; at most 1000)"},
                   {"--json", &options->json, "Print one JSON object for each"}},
                  [options] { return options->test.empty() ? list_flaky(*options) : show_flake(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

Command quarantine_command() {
  const auto options = std::make_shared<Options>();
  Command command{"quarantine",
                  "List the tests that are in quarantine; `rulings quarantine` adds one",
                  {{"--repo", &options->repo, "Only this repository"},
                   {"--owner", &options->owner, "Only those of this owner, or of none"},
                   {"--for", &options->runner,
                    "Print the arguments, one a line, that run just them: pytest (use xargs -n1), gtest, ctest or go"},
                   {"--skip", &options->skip, "With --for: print what leaves them out; for pytest that is a plugin"},
                   {"--json", &options->json, "Print one JSON object for each test"}},
                  [options] { return list_quarantine(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

}  // namespace redcause
