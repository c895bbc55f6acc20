#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"
#include "views/flake_text.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  std::string repo;
  std::string run;
  std::int64_t pr = 0;
  bool json = false;
};

std::string advice(const json::object& verdict) {
  const auto action = field(verdict, "action");
  const auto onto = sha_field(verdict, "rebase_onto");
  std::vector<std::string> notes;
  if (action != "none") notes.push_back(onto.empty() ? action : "rebase onto " + onto);
  if (verdict.at("to_prove").is_string()) notes.emplace_back("not proven");
  for (const auto* flag : {"proven", "masked", "provisional", "superseded"}) {
    if (verdict.at(flag).as_bool()) notes.emplace_back(flag);
  }
  return notes.empty() ? "" : " [" + join(notes, ", ") + "]";
}

void print_verdict(const json::object& verdict) {
  constexpr std::size_t max_failures = 3;
  print(fmt::format("{} {}\n", verdict_label(field(verdict, "verdict")), run_title(verdict)));
  const auto& failures = verdict.at("failures").as_array();
  for (std::size_t i = 0; i < std::min(failures.size(), max_failures); ++i) {
    const auto& failure = failures[i].as_object();
    const auto own = field(failure, "verdict");
    print(fmt::format("{:11}{}{}\n", "", failure_title(failure),
                      own == field(verdict, "verdict") ? "" : " (" + own + ")"));
  }
  if (failures.size() > max_failures) print(fmt::format("{:11}and {} more\n", "", failures.size() - max_failures));
  print(fmt::format("{:11}{}{}\n", "", styled(Style::dim, field(verdict, "explanation")), advice(verdict)));
}

int list_verdicts(const Options& options) {
  bool any = false;
  options.settings.client().for_each(get("/v1/verdicts", {{"repo", options.repo}, {"pr", std::to_string(options.pr)}}),
                                     "verdicts", [&](const json::object& verdict) {
                                       options.json ? print_json(verdict) : print_verdict(verdict);
                                       any = true;
                                     });
  if (!any && !options.json) print("No failed runs.\n");
  return exit_done;
}

void print_evidence(const json::object& failure, const json::object& runs) {
  for (const auto& id : failure.at("evidence").as_array()) {
    const auto* found = runs.if_contains(id.as_string());
    if (found == nullptr) continue;
    const auto& run = found->as_object();
    const bool alike = std::ranges::count(run.at("shares").as_array(), failure.at("signature")) > 0;
    const auto* result = alike ? "fails alike" : field(run, "conclusion") == "success" ? "passed" : "lacks it";
    print(fmt::format("  {:<11} {}  {}\n", result, run_title(run), time_field(run, "time")));
    if (!field(run, "url").empty()) print(fmt::format("{:14}{}\n", "", field(run, "url")));
  }
}

std::string percent(double share) {
  return share > 0 && share < 0.01 ? "<1%" : share < 1 && share > 0.99 ? ">99%" : fmt::format("{:.0f}%", share * 100);
}

/// A table of the starting odds, what each piece of evidence multiplies them by, and the shares that result.
void print_weights(const json::array& weights) {
  static constexpr std::array causes{"change", "trunk", "environment", "chance"};
  if (weights.empty()) return;
  const auto row = [](const std::array<std::string, causes.size()>& cells, std::string_view text) {
    return fmt::format("{:>8}{:>8}{:>13}{:>8}{}{}\n", cells[0], cells[1], cells[2], cells[3], text.empty() ? "" : "  ",
                       text);
  };
  print("  weighing  " + row({causes[0], causes[1], causes[2], causes[3]}, ""));
  std::array<double, causes.size()> odds{1, 1, 1, 1};
  std::array<std::string, causes.size()> cells;
  for (const auto& weight : weights) {
    for (std::size_t i = 0; i < causes.size(); ++i) {
      const auto factor = weight.at(causes.at(i)).to_number<double>();
      odds.at(i) *= factor;
      cells.at(i) = &weight == weights.begin() ? fmt::format("{:g}", factor)
                    : factor == 1              ? ""
                                               : fmt::format("x{:.7g}", factor);
    }
    print(fmt::format("{:12}{}", "", row(cells, field(weight.as_object(), "text"))));
  }
  const auto sum = std::accumulate(odds.begin(), odds.end(), 0.0);
  std::ranges::transform(odds, cells.begin(), [&](double each) { return percent(each / sum); });
  print(fmt::format("{:12}{}", "", styled(Style::bold, row(cells, ""))));
}

void explain_failure(const json::object& failure, const json::object& runs, bool with_excerpt) {
  print(fmt::format("\n{} {}\n  signature   {} ({})\n  identity    {}\n  reason      {}: {}\n",
                    verdict_label(field(failure, "verdict")), styled(Style::bold, failure_title(failure, 400)),
                    field(failure, "signature"), field(failure, "kind"), field(failure, "identity"),
                    field(failure, "reason"), field(failure, "explanation")));
  if (const auto* window = failure.at("window").if_object()) {
    const auto fix = sha_field(*window, "fixed_by");
    print(fmt::format("  window      {} to {}, {}\n", sha_field(*window, "first_bad"), sha_field(*window, "last_bad"),
                      fix.empty() ? "still open" : "fixed by " + fix));
  }
  if (const auto* flake = failure.if_contains("flake"); flake != nullptr && flake->is_object())
    print(fmt::format("  flake       {}\n", flake_summary(flake->get_object())));
  print_weights(failure.at("weights").as_array());
  print_evidence(failure, runs);
  const auto& excerpt = failure.at("excerpt").as_object();
  if (with_excerpt)
    print(numbered_lines(field(excerpt, "text"), excerpt.at("first").as_int64(), failure.at("line").as_int64()));
}

int explain(const Options& options) {
  constexpr int max_excerpts = 3;
  const auto response = options.settings.client().call(get("/v1/run", {{"repo", options.repo}, {"id", options.run}}));
  const auto& run = response.json.as_object();
  if (options.json) {
    print_json(run);
  } else if (run.at("verdict").is_null()) {
    const auto conclusion = field(run, "conclusion");
    print(fmt::format("{}\nIt has no verdict: {}.\n", run_title(run),
                      conclusion.empty() ? "it is still going" : "it ended as " + conclusion));
  } else {
    print(fmt::format("{} {}\n  reason      {}: {}{}\n", verdict_label(field(run, "verdict")), run_title(run),
                      field(run, "reason"), field(run, "explanation"), advice(run)));
    print(fmt::format("  blame       {} that the change is the cause\n", percent(run.at("blame").to_number<double>())));
    if (run.at("to_prove").is_string()) print(fmt::format("  to prove    {}\n", field(run, "to_prove")));
    if (run.at("not_run").is_string()) print(fmt::format("  not run     {}\n", field(run, "not_run")));
    if (const auto* commands = run.if_contains("commands")) {
      for (const auto& command : commands->as_array()) print(fmt::format("{:14}{}\n", "", command.as_string().c_str()));
    }
    int shown = 0;
    for (const auto& failure : run.at("failures").as_array()) {
      explain_failure(failure.as_object(), run.at("runs").as_object(), ++shown <= max_excerpts);
    }
  }
  return exit_done;
}

}  // namespace

Command verdicts_command() {
  const auto options = std::make_shared<Options>();
  Command command{"verdicts",
                  "List the current verdict of every failed run",
                  {{"--repo", &options->repo, "Only this repository"},
                   {"--pr", &options->pr, "Only this PR"},
                   {"--json", &options->json, "Print one JSON object for each verdict"}},
                  [options] { return list_verdicts(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

Command explain_command() {
  const auto options = std::make_shared<Options>();
  Command command{"explain",
                  "Show how a run's verdict was reached: the evidence, its weights and the runs behind it",
                  {{"RUN", &options->run, "The run's id", true},
                   {"--repo", &options->repo, "Its repository, if several have that id"},
                   {"--json", &options->json, "Print JSON"}},
                  [options] { return explain(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

Command comment_command() {
  const auto options = std::make_shared<Options>();
  Command command{"comment",
                  "Print the comment for a PR's newest head, as Markdown",
                  {{"--repo", &options->repo, "The repository", true}, {"--pr", &options->pr, "The PR's number", true}},
                  [options] {
                    const auto request =
                        get("/v1/comment", {{"repo", options->repo}, {"pr", std::to_string(options->pr)}});
                    print(options->settings.client().call(request).text);
                    return exit_done;
                  }};
  options->settings.add_store_flags(command);
  return command;
}

}  // namespace redcause
