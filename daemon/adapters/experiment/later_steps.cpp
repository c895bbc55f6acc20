#include "adapters/experiment/later_steps.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <re2/re2.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;
using Steps = std::vector<std::string>;

constexpr int max_depth = 3;
constexpr std::size_t max_script_bytes = std::size_t{1} << 20U;
constexpr Seconds dry_run_limit{20};

bool only_prepares(const std::string& step) {
  static const RE2 preparation{
      R"(^(?:[#{}()]|\w+=\S*$|(?:cd|set|export|unset|source|\.|echo|printf|cat|mkdir|rm|cp|mv|ln|touch|chmod|trap|exit|true|)"
      R"(\[\[?|sleep|if|then|else|elif|fi|for|while|do|done|case|esac|cc|c\+\+|gcc|g\+\+|clang\S*|ar|ld|javac|cmake|ninja|make(?:\[\d+\])?:|)"
      R"((?:\S*/)?(?:cc|gcc|c\+\+|g\+\+|cmake)|go build|cargo build|npm (?:ci|install)|pip3? install)(?:\s|$)))",
      RE2::Latin1};
  return step.empty() || RE2::PartialMatch(step, preparation);
}

std::string text_of(const fs::path& file) try {
  std::error_code unknown;
  return is_regular_file(file, unknown) ? read_file(file, max_script_bytes) : "";
} catch (const InputError&) {
  return {};
}

/// Without `set -e`, only a chain of && or an explicit exit stops a script.
Steps split_script(std::string script, bool stops_at_errors) {
  static const RE2 set_e{R"((?m)^\s*set +(?:-\w*e|-o errexit)|^#!.* -\w*e|\|\| *(?:exit|\{[^}]*\bexit\b))",
                         RE2::Latin1};
  static const RE2 continued{R"(\\\n)"};
  static const RE2 chain{"&&"};
  RE2::GlobalReplace(&script, continued, " ");
  stops_at_errors = stops_at_errors || RE2::PartialMatch(script, set_e);
  static const RE2 loop{R"(\s*(?:for|while)\s.*)", RE2::Latin1};
  static const RE2 opening{R"(^\s*(?:(?:do|then|else)\s+|[({]\s*)+)", RE2::Latin1};
  Steps steps;
  std::vector<std::size_t> loop_starts;
  for (const auto whole : split(script, "\n;")) {
    std::string line{whole};
    if (RE2::FullMatch(line, loop)) loop_starts.push_back(steps.size());
    // A loop's steps may come again.
    if (trim(line) == "done" && !loop_starts.empty()) {
      const Steps body{steps.begin() + static_cast<std::ptrdiff_t>(loop_starts.back()), steps.end()};
      loop_starts.pop_back();
      if (loop_starts.empty()) steps.insert(steps.end(), body.begin(), body.end());
    }
    RE2::Replace(&line, opening, "");
    if (RE2::GlobalReplace(&line, chain, "\n") == 0 && !stops_at_errors) continue;
    for (const auto step : split(line, "\n")) steps.emplace_back(trim(step));
  }
  return steps;
}

std::string package_script(const Invocation& command) {
  const auto& words = command.words;
  const std::size_t name = words.size() > 2 && words[1] == "run" ? 2 : 1;
  boost::json::error_code error;
  const auto package = boost::json::parse(text_of(command.folder / "package.json"), error);
  if (name >= words.size()) return {};
  Steps scripts;
  for (const std::string_view hook : {"pre", "", "post"}) {
    const auto* script = package.find_pointer(fmt::format("/scripts/{}{}", hook, words[name]), error);
    if (script != nullptr && script->is_string()) scripts.emplace_back(script->get_string());
  }
  return join(scripts, " && ");
}

/// The calls by which a script in Python or JavaScript runs a command and dies if that fails.
Steps checked_calls(const std::string& script) {
  static const RE2 call{R"(\bcheck_(?:call|output)\(|\bcheck=True\b|\bexec(?:File)?Sync\()", RE2::Latin1};
  static const RE2 holds_tests{R"((?m)^(?:import|from) .*\b(?:unittest|pytest)\b|node:test)", RE2::Latin1};
  Steps steps;
  if (RE2::PartialMatch(script, holds_tests)) return steps;
  for (const auto line : split(script, "\n")) {
    if (RE2::PartialMatch(line, call)) steps.emplace_back(trim(line));
  }
  return steps;
}

/// Empty if the command is not made of others.
Steps parts_of(Invocation command) {
  const auto& words = command.words;
  const auto program = fs::path{words.front()}.filename();
  if (program == "make" || program == "gmake") {
    command.words.insert(command.words.begin() + 1, {"--dry-run", "--no-print-directory"});
    return split_script(run_process(command, {.limit = dry_run_limit}).output, true);
  }
  if (program == "npm" || program == "pnpm" || program == "yarn") return split_script(package_script(command), false);
  if (program == "sh" || program == "bash" || program == "dash" || program == "zsh") {
    const auto operand =
        std::find_if(words.begin() + 1, words.end(), [](const auto& word) { return !word.starts_with('-'); });
    const auto has_flag = [&](std::string_view letter) {
      return std::any_of(words.begin() + 1, operand, [&](const std::string& flag) { return has(flag, letter); });
    };
    if (operand == words.end()) return {};
    return split_script(has_flag("c") ? *operand : text_of(command.folder / *operand), has_flag("e"));
  }
  for (const auto& word : std::span{words}.first(std::min<std::size_t>(words.size(), 2))) {
    if (word.ends_with(".py") || word.ends_with("js")) return checked_calls(text_of(command.folder / word));
  }
  static const RE2 shell_script{R"(^#![^\n]*\b(?:ba|da|z)?sh\b)", RE2::Latin1};
  const auto script = has(words.front(), "/") ? text_of(command.folder / words.front()) : "";
  return RE2::PartialMatch(script, shell_script) ? split_script(script, false) : Steps{};
}

Steps expand(const Invocation& command, int depth) {
  Steps steps;
  for (auto& part : parts_of(command)) {
    if (only_prepares(part)) continue;
    const auto words = split(part, " \t");
    Steps inner;
    // A dry run of make has listed the steps of any make that it calls.
    if (words.front().ends_with("make") && command.words.front().ends_with("make")) continue;
    if (depth < max_depth) inner = expand({{words.begin(), words.end()}, command.folder, command.variables}, depth + 1);
    if (inner.size() <= 1) inner = {std::move(part)};
    std::ranges::move(inner, std::back_inserter(steps));
  }
  return steps;
}

}  // namespace

Steps steps_of(const Invocation& command) {
  return expand(command, 0);
}

bool may_have_later_steps(const Steps& steps, std::span<const Failure> failures, std::string_view log) {
  if (steps.size() <= 1) return false;
  const auto& last = steps.back();
  const auto is_only_in_last = [&](std::string_view text) {
    const auto holds = [&](const std::string& step) { return has(step, text); };
    return !text.empty() && holds(last) && std::ranges::count_if(steps, holds) == 1;
  };
  // Make and `set -x` print a step as they start it.
  const bool started = has(log, '\n' + last + '\n') || has(log, "+ " + last + '\n');
  return !(started && is_only_in_last(last)) && std::ranges::none_of(failures, [&](const Failure& failure) {
    return is_only_in_last(tool_of(failure.pattern));
  });
}

}  // namespace redcause
