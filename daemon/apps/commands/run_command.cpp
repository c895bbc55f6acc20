#include <charconv>

#include <fmt/core.h>
#include <unistd.h>

#include "adapters/wrapper/relay.hpp"
#include "adapters/wrapper/uploader.hpp"
#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/prove.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "base/program.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  Given given;
  std::vector<std::string> command;
  std::string log;
  std::string pr;
  std::string attempt;
  bool last = false;
  bool prove = false;
  bool pass_proven = false;
  ExperimentFlags experiments;

  [[nodiscard]] std::string address() const {
    const auto named = settings.named_daemon();
    return named.empty() ? settings.config().socket : named;
  }
};

/// Each line has our prefix, so that no text from the log is at the start of one, where CI systems take commands.
void tell_verdict(const json::object& verdict) {
  constexpr std::size_t max_failures = 5;
  const auto action = field(verdict, "action");
  complain(fmt::format("verdict: {}{}. {}", field(verdict, "verdict"),
                       verdict.at("provisional") == true ? " (provisional)" : "", field(verdict, "explanation")));
  const auto& failures = verdict.at("failures").as_array();
  for (std::size_t i = 0; i < std::min(failures.size(), max_failures); ++i) {
    complain(
        fmt::format("  {:<10} {}", field(failures[i].as_object(), "verdict"), failure_title(failures[i].as_object())));
  }
  if (failures.size() > max_failures) complain(fmt::format("  and {} more", failures.size() - max_failures));
  const auto onto = sha_field(verdict, "rebase_onto");
  if (action != "none") complain("what to do: " + (onto.empty() ? action : "rebase onto " + onto));
}

void report(const Options& options, Exit exit, Time finished_at, const Proof& proof, Spool& spool, Uploader& uploader) {
  const bool is_step = !options.given.run.step.empty();
  const bool passed = exit.status == 0;
  if (is_step) spool.add_line(passed ? "##[redcause] step passed" : "##[redcause] step failed");
  Uploader::Ending ending{
      .finished_at = finished_at, .cut = spool.cut(), .cut_short = is_step && !passed && !options.last};
  // A command that stops cleanly when it is told to has still not done its work.
  if (exit.interrupted) {
    ending.conclusion = Conclusion::cancelled;
  } else if (!passed || !is_step || options.last) {
    ending.conclusion = passed ? Conclusion::success : Conclusion::failure;
  }
  const auto answer = uploader.finish(ending, proof.experiments);
  if (const auto warning = field(answer, "warning"); !warning.empty()) complain(warning);
  // Experiments have told their own verdict.
  const auto* verdict = proof.experiments ? nullptr : answer.if_contains("verdict");
  if (verdict != nullptr && verdict->is_object()) tell_verdict(verdict->get_object());
}

/// Other arguments make it another job, whose pass is no retry. They may hold secrets, so they are only hashed.
std::string job_name_of(const std::vector<std::string>& command) {
  const std::string program = std::filesystem::path{command.front()}.filename();
  return command.size() == 1 ? program : program + ' ' + to_hex(hash_of(join(command, "\n"))).substr(0, 6);
}

/// These flags are filled from a CI system's variables, and no value of those may stop the command. 0 is "not given".
std::int64_t number_in(std::string_view flag, const std::string& value) {
  const auto text = trim(value);
  if (text.empty() || equal_caseless(text, "false")) return 0;
  std::int32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number >= 0) return number;
  complain(fmt::format("{} takes a number, so \"{}\" is ignored", flag, printable(text, 60)));
  return 0;
}

int run(Options& options) {
  // An experiment's run may be at the base, and must not pass for the job's own.
  if (!environment(in_experiment_variable).empty()) become(options.command);
  bool proves = (options.prove || options.pass_proven) && !experiments_are_off();
  if (proves && !options.log.empty()) {
    complain("experiments need the command's own output, so with --log there are none");
    proves = false;
  }
  if (proves) {
    ::setenv(no_experiments_variable, "1", 1);    // NOLINT(concurrency-mt-unsafe)
    ::setenv("CTEST_OUTPUT_ON_FAILURE", "1", 0);  // NOLINT(concurrency-mt-unsafe): as `why` does.
  }
  options.given.run.pr = number_in("--pr", options.pr);
  options.given.run.attempt = number_in("--attempt", options.attempt);
  options.given.program = job_name_of(options.command);
  std::optional<Exit> exit;
  try {
    auto spool = options.log.empty() ? Spool{} : Spool{open_input(options.log)};
    if (const auto& step = options.given.run.step; !step.empty())
      spool.add_line("##[redcause] step: " + printable(step));
    Uploader uploader{options.address(), options.given, spool};
    ::unsetenv("REDCAUSE_TOKEN");  // NOLINT(concurrency-mt-unsafe)
    const auto started = std::chrono::steady_clock::now();
    exit = relay(options.command, spool);
    const Seconds took = std::chrono::steady_clock::now() - started;
    const auto finished_at = now();
    const auto proof = proves && exit->status != 0 && !exit->interrupted
                           ? prove(options.settings, options.experiments, options.given, options.command, spool, took)
                           : Proof{};
    report(options, *exit, finished_at, proof, spool, uploader);
    if (options.pass_proven && proof.may_pass) {
      complain("the job passes, since its failure is proven not to be the change's");
      exit = Exit{};
    }
  } catch (const std::exception& error) {
    complain(fmt::format("this run is not reported: {}", error.what()));
  }
  if (exit) exit_like(*exit);
  ::unsetenv("REDCAUSE_TOKEN");  // NOLINT(concurrency-mt-unsafe)
  become(options.command);
}

}  // namespace

Command run_command() {
  const auto options = std::make_shared<Options>();
  auto& given = options->given;
  Command command{
      "run",
      "Run a job's command, report it to the daemon, and print the verdict if it fails",
      {{"COMMAND", &options->command, "The command and its arguments, after --", true},
       {"--step", &given.run.step, "The command is this step of the job's run, which ends when a step fails"},
       {"--last", &options->last, "The run also ends if this step passes"},
       {"--prove", &options->prove, "If the command fails, run it again and at the base to find out whose fault it is"},
       {"--pass-proven", &options->pass_proven,
        "As --prove, and exit with 0 if the change is proven not to be the cause"},
       {"--repo", &given.run.repo, "The repository, such as acme/app"},
       {"--job", &given.run.job, "The job's name"},
       {"--id", &given.run.id, "The run's id, different for each attempt; the name from --job is added to it"},
       {"--commit", &given.run.commit, "The commit, or the PR's head"},
       {"--pr", &options->pr, "The PR's number"},
       {"--base", &given.run.base, "The trunk commit that the PR is tested with"},
       {"--branch", &given.run.branch, "The branch, if it is no PR"},
       {"--attempt", &options->attempt, "The attempt, from 1"},
       {"--url", &given.run.url, "The run's page"},
       {"--trunk", &given.trunks, "A trunk besides the default branch; repeatable, and may hold *"},
       {"--log", &options->log, "Report this growing file in place of the command's output"}},
      [options] { return run(*options); }};
  options->experiments.add_to(command, "20", "about twice the failed run's");
  options->settings.add_daemon_flags(command);
  return command;
}

}  // namespace redcause
