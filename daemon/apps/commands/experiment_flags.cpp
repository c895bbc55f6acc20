#include "apps/commands/experiment_flags.hpp"

#include <array>
#include <csignal>

#include <fmt/core.h>

#include "adapters/experiment/checkout_copy.hpp"
#include "adapters/git/commits.hpp"
#include "apps/commands/fields.hpp"
#include "base/cli/terminal.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

std::string headline(const json::object& verdict) {
  static constexpr std::array headlines{"Introduced by this change.", "Cause unknown, so not excused.",
                                        "Upstream. Not caused by this change.", "Flaky. Not caused by this change."};
  const auto label = enum_named<Label>(field(verdict, "verdict")).value_or(Label::unknown);
  std::string text = headlines.at(static_cast<std::size_t>(label));
  if (verdict.at("masked") == true) text += " But the command stopped before the change was tested.";
  return text;
}

}  // namespace

void ExperimentFlags::add_to(Command& command, const std::string& default_runs, const std::string& default_seconds) {
  command.flags.insert(
      command.flags.end(),
      {{"--setup", &setup, "A shell command that prepares each fresh checkout, such as `npm ci`"},
       {"--max-runs", &budget.runs, "The most runs that experiments may take (default: " + default_runs + ")"},
       {"--max-seconds", &budget.seconds, "The most time that they may take (default: " + default_seconds + ")"}});
}

std::string repository_of(const Checkout& checkout, const std::string& named) {
  auto repo = named.empty() ? repo_in_url(checkout.git_line({"config", "remote.origin.url"})) : named;
  return repo.empty() ? printable(checkout.root().filename().native()) : repo;
}

bool experiments_are_off() {
  return !environment(in_experiment_variable).empty() || !environment(no_experiments_variable).empty();
}

int until_interrupted(const std::function<int()>& work) try {
  catch_interrupts();
  clear_abandoned_copies();
  const int status = work();
  throw_if_interrupted();
  return status;
} catch (const Interrupted& interrupted) {
  static_cast<void>(std::signal(interrupted.signal, SIG_DFL));
  static_cast<void>(std::raise(interrupted.signal));
  return exit_unfinished;
}

std::vector<std::string> describe_verdict(const json::object& verdict) {
  constexpr std::size_t max_failures = 20;
  std::vector lines{styled(Style::bold, headline(verdict))};
  const auto& failures = verdict.at("failures").as_array();
  bool has_own_explanation = true;
  for (std::size_t i = 0; i < std::min(failures.size(), max_failures); ++i) {
    const auto& failure = failures[i].as_object();
    lines.push_back(fmt::format("  {} {}", verdict_label(field(failure, "verdict")), failure_title(failure)));
    lines.push_back(fmt::format("{:13}{}", "", field(failure, "explanation")));
    has_own_explanation = has_own_explanation && field(failure, "explanation") != field(verdict, "explanation");
  }
  if (failures.size() > max_failures) lines.push_back(fmt::format("  and {} more", failures.size() - max_failures));
  if (has_own_explanation) lines.push_back(field(verdict, "explanation"));
  if (const auto onto = sha_field(verdict, "rebase_onto"); !onto.empty()) {
    lines.push_back(fmt::format("Trunk has the fix now: rebase onto {}.", onto));
  }
  if (const auto rerun = field(verdict, "rerun"); !rerun.empty()) lines.push_back("To run just these tests: " + rerun);
  return lines;
}

}  // namespace redcause
