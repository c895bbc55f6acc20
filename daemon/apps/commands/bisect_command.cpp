#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "adapters/experiment/culprit_search.hpp"
#include "apps/commands/commands.hpp"
#include "apps/commands/experiment_flags.hpp"
#include "apps/commands/fields.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "model/event_json.hpp"
#include "service/engine/pattern_catalog.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  ExperimentFlags experiments;
  std::vector<std::string> command;
  std::string good, bad, window, failure, repo;
  bool record = false;
  bool json = false;
};

/// The newest window whose failure has this signature, or this in its subject.
json::object find_window(const Options& options, const std::string& repo) {
  std::optional<json::object> newest;
  options.settings.client().for_each(get("/v1/windows", {{"repo", repo}}), "windows", [&](const json::object& window) {
    if (field(window, "signature") != lower(options.window) && field(window, "identity") != lower(options.window) &&
        !has(field(window, "subject"), options.window))
      return;
    if (!newest || field(window, "broken_at") > field(*newest, "broken_at")) newest = window;
  });
  if (!newest)
    throw NotFound{fmt::format("{} has no window for \"{}\"; `redcause windows` lists them", repo, options.window)};
  return std::move(*newest);
}

/// A window gives what the flags leave out.
void fill_from(const json::object& window, Options& options) {
  if (options.good.empty()) options.good = field(window, "last_good");
  if (options.bad.empty()) options.bad = field(window, "first_bad");
  if (options.failure.empty())
    options.failure = field(window, field(window, "subject").empty() ? "identity" : "subject");
  if (options.good.empty()) throw InputError{"no commit before that window is known to pass; name one with --good"};
}

std::string percent(double probability) {
  return fmt::format("{:.1f}%", std::min(probability * 100, 99.9));
}

std::string commit_title(const Checkout& checkout, const std::string& commit) {
  return printable(checkout.git_line({"log", "-1", "--no-show-signature", "--format=%h %s (%an)", commit}), 200);
}

void print_answer(const Checkout& checkout, const CulpritAnswer& answer) {
  const auto runs = counted(answer.runs, "run");
  if (!answer.failure) {
    print(fmt::format("No culprit: the bad commit did not show the failure in {}.\n", runs));
    return;
  }
  print(failure_title(failure_json(*answer.failure)) + '\n');
  if (!answer.culprit().empty()) {
    print(fmt::format("It {} with {}.\nThat is {} sure, after {}.\n", answer.flaky ? "became flaky" : "came in",
                      styled(Style::bold, commit_title(checkout, answer.culprit())),
                      percent(answer.suspects.front().probability), runs));
    return;
  }
  if (answer.suspects.empty()) {
    print(fmt::format("No culprit: it {} at the good commit already. That is {} sure, after {}.\n",
                      answer.flaky ? "was flaky" : "fails", percent(answer.no_culprit), runs));
    return;
  }
  print(answer.settled
            ? "It came in with one of these. The command does not get far enough to tell them apart.\n"
            : fmt::format("There is no sure answer after {}; --max-runs and --max-seconds allow more.\n", runs));
  for (const auto& [commit, probability] : answer.suspects) {
    print(fmt::format("  {:>6}  {}\n", percent(probability), commit_title(checkout, commit)));
  }
  if (!answer.settled) print(fmt::format("  {:>6}  no culprit\n", percent(answer.no_culprit)));
}

json::object answer_json(const CulpritAnswer& answer) {
  json::array suspects;
  for (const auto& [commit, probability] : answer.suspects) {
    suspects.push_back(json::object{{"commit", commit}, {"probability", probability}});
  }
  return {{"culprit", or_null(answer.culprit())},
          {"runs", answer.runs},
          {"settled", answer.settled},
          {"flaky", answer.flaky},
          {"skipped", answer.skipped},
          {"suspects", std::move(suspects)},
          {"no_culprit", answer.no_culprit},
          {"failure", answer.failure ? json::value(failure_json(*answer.failure)) : json::value{}}};
}

void record(const Options& options, const json::object& window, const CulpritAnswer& answer) {
  const Ruling ruling{
      .repo = field(window, "repo"),
      .id = to_hex(hash_of(field(window, "signature"), hash_of(field(window, "first_bad")))).substr(0, 8),
      .kind = RulingKind::culprit,
      .signature = field(window, "identity"),
      .commit = answer.culprit(),
      .by = "redcause bisect",
      .why =
          fmt::format("{} sure, after {}", percent(answer.suspects.front().probability), counted(answer.runs, "run")),
      .time = now()};
  options.settings.client().call(
      {.method = "POST", .path = "/v1/rulings", .body = json::serialize(event_json(ruling))});
  complain("recorded on the window as ruling " + ruling.id);
}

int bisect(Options& options) {
  if (experiments_are_off()) throw InputError{"this is itself part of an experiment, and so starts none"};
  if (options.record && options.window.empty()) throw InputError{"--record needs --window"};
  if (options.good.empty() && options.window.empty()) throw InputError{"give --good and --bad, or --window"};
  const Checkout checkout;
  const auto repo = repository_of(checkout, options.repo);
  const auto window = options.window.empty() ? json::object{} : find_window(options, repo);
  if (!options.window.empty()) fill_from(window, options);
  Matcher matcher{PatternCatalog{options.settings.config()}.for_repo(repo)};
  const auto answer = find_culprit({.checkout = checkout,
                                    .good = checkout.commit_named(options.good, "--good"),
                                    .bad = checkout.commit_named(options.bad.empty() ? "HEAD" : options.bad, "--bad"),
                                    .command = Invocation::here(options.command),
                                    .setup = options.experiments.setup,
                                    .failure = options.failure,
                                    .budget = options.experiments.budget,
                                    .on_progress = complain},
                                   matcher);
  options.json ? print_json(answer_json(answer)) : print_answer(checkout, answer);
  if (answer.culprit().empty()) return exit_no;
  if (options.record) record(options, window, answer);
  return exit_done;
}

}  // namespace

Command bisect_command() {
  const auto options = std::make_shared<Options>();
  Command command{
      "bisect",
      "Find the commit that brought in a failure, also a flaky one",
      {{"COMMAND", &options->command, "The command and its arguments, after --", true},
       {"--good", &options->good, "A commit that does not have the failure"},
       {"--bad", &options->bad, "A later commit that has it (default: HEAD)"},
       {"--failure", &options->failure, "A part of the failure's name (default: the first that the good commit lacks)"},
       {"--window", &options->window,
        "Take the commits and the failure from the newest window with this signature or test"},
       {"--record", &options->record, "Record the culprit on that window"},
       {"--repo", &options->repo, "The window's repository (default: that of origin)"},
       {"--json", &options->json, "Print JSON"}},
      [options] { return until_interrupted([&] { return bisect(*options); }); }};
  options->experiments.add_to(command, "300", "no limit");
  options->settings.add_store_flags(command);
  options->settings.add_pattern_flags(command);
  return command;
}

}  // namespace redcause
