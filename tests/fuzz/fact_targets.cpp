// Events, the configuration, CODEOWNERS, and what CI systems say of their jobs.
#include <algorithm>
#include <fstream>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <unistd.h>

#include "adapters/jenkins/flow.hpp"
#include "adapters/wrapper/ci_systems.hpp"
#include "base/error.hpp"
#include "base/program.hpp"
#include "base/text.hpp"
#include "fuzz/targets.hpp"
#include "model/event_json.hpp"
#include "support/sandbox.hpp"
#include "views/owners.hpp"

namespace redcause::fuzz {
namespace {

std::string text_of(const Fact& fact) {
  return boost::json::serialize(event_json(fact));
}

/// `export` writes facts for `import`, and the wrapper for the daemon. One bad field would lose the whole fact.
Fact read_back(const Fact& fact) try {
  return parse_event(text_of(fact), Trust::operator_).fact;
} catch (const InputError& error) {
  throw std::logic_error{std::string{error.what()} + " in " + text_of(fact)};
}

const test::Sandbox& scratch() {
  static const test::Sandbox box;
  return box;
}

}  // namespace

bool event(std::string_view input) try {
  const auto fact = parse_event(input, Trust::forge).fact;
  expect(std::visit([](const auto& one) { return one.source <= Trust::forge; }, fact), "no event outranks its sender");
  expect_same(text_of(read_back(fact)), text_of(fact), "an event reads back as it is written");
  return true;
} catch (const InputError&) {
  return false;
}

bool configuration(std::string_view input) try {
  scratch().write("redcause.toml", input);
  static_cast<void>(load_config(scratch() / "redcause.toml").repo("acme/app"));
  return true;
} catch (const InputError&) {
  return false;
}

/// Each line is also a path to look up.
bool owners(std::string_view input) {
  auto paths = split(input, "\n");
  paths.resize(std::min<std::size_t>(paths.size(), 20));
  for_each_enumerator<ForgeKind>([&](ForgeKind forge, std::string_view /*name*/) {
    const auto read = [&](std::string text) {
      return boost::json::serialize(owners_json({.forge = forge, .text = std::move(text)}, paths));
    };
    expect_same(read(plain_lines(input)), read(std::string{input}), "a stored CODEOWNERS reads as its original");
  });
  return true;
}

/// Lines of NAME=value, and after an empty line the payload of GitHub's event.
bool environment(std::string_view input) {
  const auto [lines, payload] = cut_at(input, "\n\n");
  scratch().write("event.json", payload);
  // The first of a name counts, and the workspace is no folder, so an input cannot have another file read.
  const std::string file = scratch() / "event.json";
  std::vector<std::string> variables{"GITHUB_EVENT_PATH=" + file, "GITHUB_WORKSPACE=" + file};
  for (const auto each : split(lines, "\n")) variables.emplace_back(each);
  auto list = argument_list(variables);
  const std::unique_ptr<char*, void (*)(char**)> restore{std::exchange(environ, list.data()),
                                                         [](char** ours) { environ = ours; }};
  auto job = job_in_environment();
  if (!job) return false;
  // Git or the flags give those that are missing.
  for (auto* required : {&job->run.repo, &job->run.id, &job->run.job, &job->run.commit}) {
    if (required->empty()) *required = "given";
  }
  read_back(job->run);
  read_back(Change{.repo = "given",
                   .pr = 1,
                   .head = "given",
                   .time = std::max<Time>(job->triggered_at, 1),
                   .branch = job->target,
                   .author = job->author});
  return true;
}

/// The files of one build, with a form feed between them. They are read as either kind of job's.
bool jenkins(std::string_view input) try {
  for (const auto* name : {"builds/1/build.xml", "builds/1/workflow/flowNodeStore.xml", "builds/1/changelog.xml",
                           "builds/1/log", "config.xml"}) {
    const auto [text, rest] = cut_at(input, "\f");
    const auto path = std::string{"jobs/app/"} + name;
    text.empty() ? static_cast<void>(remove(scratch() / path)) : scratch().write(path, text);
    input = rest;
  }
  const Folder home{scratch() / ""};
  bool known = false;
  for (const bool multibranch : {false, true}) {
    const auto build =
        redcause::jenkins::read_build(home, {}, "https://ci.example", {"jobs/app", {"app"}, multibranch}, "1");
    if (build.run.repo.empty()) continue;
    known = true;
    for (const auto& run : redcause::jenkins::read_flow(home, build).runs) read_back(run);
    if (build.run.branch.empty()) continue;
    for (const auto& commit : redcause::jenkins::read_commits(home, build)) read_back(commit);
  }
  return known;
} catch (const InputError&) {
  return false;
}

}  // namespace redcause::fuzz
