#include <fmt/core.h>

#include "adapters/experiment/runner_flags.hpp"
#include "adapters/experiment/trunk_history.hpp"
#include "adapters/wrapper/relay.hpp"
#include "apps/commands/commands.hpp"
#include "apps/commands/experiment_flags.hpp"
#include "apps/commands/fields.hpp"
#include "base/cli/terminal.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  ExperimentFlags experiments;
  std::vector<std::string> command;
  std::string base;
  std::string repo;
  bool json = false;
};

/// Experiments can answer without the daemon, so nothing that goes wrong here is an error.
std::optional<json::object> ask_history(const Options& options, const std::string& repo, const Question& question,
                                        const Trial& failed, const LocalJudge& judge) try {
  auto client = options.settings.client_if_any();
  if (!client) return std::nullopt;
  complain("asking whether trunk fails alike");
  return proof_from_history(*client, repo, question.base, failed, judge);
} catch (const std::exception& error) {
  complain(fmt::format("going on without trunk's history: {}", error.what()));
  return std::nullopt;
}

std::string base_of(const Checkout& checkout, const std::string& named, bool is_clean) {
  // On a clean trunk with no remote, the only possible change is the last commit.
  const bool last_commit = named.empty() && is_clean && checkout.is_on_unpublished_trunk();
  const auto parent = last_commit ? checkout.git_line({"rev-parse", "--verify", "--quiet", "HEAD~1"}) : "";
  return parent.empty() ? checkout.merge_base(named) : parent;
}

int report(const Options& options, const json::object& verdict) {
  options.json ? print_json(verdict) : print(join(describe_verdict(verdict), "\n") + '\n');
  return is_proven_innocent(verdict) ? exit_done : exit_no;
}

int why(const Options& options) {
  const Checkout checkout;
  const auto config = options.settings.config();
  const auto repo = repository_of(checkout, options.repo);
  const PatternCatalog catalog{config};
  // This is noted first, since the command may leave files of its own.
  const auto uncommitted = checkout.uncommitted(true);
  // Untracked files may be what an earlier run left.
  const bool is_clean = uncommitted.empty() || checkout.uncommitted(false).empty();
  const auto command = running_all_tests(Invocation::here(options.command));
  auto first_run = command;
  first_run.variables[no_experiments_variable] = "1";
  // The files' clock runs a little behind the system's.
  const auto started = std::filesystem::file_time_type::clock::now() - std::chrono::milliseconds{10};
  const auto result = run_process(first_run, {.foreground = true});
  if (result.passed) {
    options.json ? print_json({{"verdict", nullptr}}) : print("The command passed.\n");
    return exit_done;
  }
  const auto base = base_of(checkout, options.base, is_clean);
  const Question question{.checkout = checkout,
                          .base = base,
                          .difference = difference_from(checkout, base, uncommitted, started),
                          .command = command,
                          .setup = options.experiments.setup,
                          .budget = options.experiments.budget,
                          .remember = true,
                          .on_progress = complain};
  Matcher matcher{catalog.for_repo(repo)};
  Trial failed{matcher, result};
  complain(fmt::format("the command failed; the change is {} since the base {}",
                       counted(std::ssize(question.difference.files), "file"), short_sha(base)));
  const LocalJudge judge{config, catalog, repo, question};
  if (const auto verdict = ask_history(options, repo, question, failed, judge)) return report(options, *verdict);
  return report(options, judge.with_experiments(investigate(question, std::move(failed), matcher)));
}

}  // namespace

Command why_command() {
  const auto options = std::make_shared<Options>();
  Command command{"why",
                  "Run a command in a git checkout and, if it fails, find out whether your change is the cause",
                  {{"COMMAND", &options->command, "The command and its arguments, after --", true},
                   {"--base", &options->base, "The branch or commit that the change started from (default: trunk)"},
                   {"--repo", &options->repo, "The repository's name on the daemon (default: that of origin)"},
                   {"--json", &options->json, "Print the verdict as JSON"}},
                  [options] {
                    if (experiments_are_off()) become(options->command);
                    return until_interrupted([&] { return why(*options); });
                  }};
  options->experiments.add_to(command, "20", "about twice the failed run's");
  options->settings.add_store_flags(command);
  options->settings.add_pattern_flags(command);
  return command;
}

}  // namespace redcause
