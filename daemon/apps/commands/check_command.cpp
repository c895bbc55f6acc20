#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  std::string repo;
  std::string head;
  std::int64_t pr = 0;
  bool json = false;
};

void print_gate(const json::object& gate, const json::array& jobs) {
  const auto word = gate.at("pass").as_bool()      ? styled(Style::green, "pass")
                    : gate.at("pending").as_bool() ? styled(Style::yellow, "pending")
                                                   : styled(Style::red, "blocked");
  print(fmt::format("{}: {}\n", word, field(gate, "summary")));
  std::map<std::string, std::string> explanations;
  for (const auto& job : jobs) explanations[field(job.as_object(), "run")] = field(job.as_object(), "explanation");
  for (const auto& each : gate.at("blocking").as_array()) {
    const auto& blocker = each.as_object();
    const auto run = field(blocker, "run");
    print(fmt::format("  {:<12} {}{}\n", field(blocker, "why"), styled(Style::bold, field(blocker, "job")),
                      run.empty() ? "" : styled(Style::dim, "  run " + run)));
    if (!explanations[run].empty()) print(fmt::format("{:15}{}\n", "", explanations[run]));
  }
}

int check(const Options& options) {
  const auto pull =
      options.settings.client().call(get("/v1/pr", {{"repo", options.repo}, {"pr", std::to_string(options.pr)}})).json;
  const auto head = field(pull.as_object(), "head");
  auto gate = pull.at("gate").as_object();
  if (!options.head.empty() && options.head != head) {
    gate = {
        {"pass", false},
        {"pending", true},
        {"summary", fmt::format("The newest known head is {}, not {}.", backticked(head), backticked(options.head))},
        {"blocking",
         json::array{json::object{{"job", "*"}, {"run", nullptr}, {"why", "not_started"}, {"to_prove", nullptr}}}}};
  }
  gate["head"] = head;
  options.json ? print_json(gate) : print_gate(gate, pull.at("jobs").as_array());
  return gate.at("pass").as_bool() ? exit_done : exit_no;
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<Options>();
  Command command{
      "check",
      "The merge gate: exit with 0 if every required job has passed or has a proven excuse, else say what blocks",
      {{"--repo", &options->repo, "The repository", true},
       {"--pr", &options->pr, "The PR's number", true},
       {"--head", &options->head, "Pass only if this full commit id is the PR's newest head"},
       {"--json", &options->json, "Print JSON"}},
      [options] { return check(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

}  // namespace redcause
