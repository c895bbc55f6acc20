#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/known_names.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  std::string repo;
  std::string owner;
  std::string branch;
  std::vector<std::string> jobs;
  bool json = false;
};

/// The first few of a list, and how many follow.
std::string some_of(std::vector<std::string> names) {
  constexpr std::int64_t shown = 4;
  const auto more = std::ssize(names) - shown;
  if (more > 0) names.resize(shown);
  return join(names, "; ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

void print_window(const json::object& window) {
  std::vector<std::string> jobs;
  std::vector<std::string> suspects;
  for (const auto& job : window.at("jobs").as_array()) jobs.emplace_back(job.as_string());
  for (const auto& suspect : window.at("suspects").as_array()) {
    const auto pr = field(suspect.as_object(), "pr");
    suspects.push_back(sha_field(suspect.as_object(), "sha") + (pr.empty() ? "" : " (PR " + pr + ")"));
  }
  const auto fix = sha_field(window, "fixed_by");
  const auto revert = sha_field(window, "reverted_by");
  const auto commits = window.at("commits").as_int64();
  print(fmt::format("{} {}\n", fix.empty() ? styled(Style::red, "open ") : styled(Style::green, "fixed"),
                    styled(Style::bold, failure_title(window))));
  print(fmt::format("      {} {}: {}{} ({}), from {} UTC\n", field(window, "repo"), field(window, "branch"),
                    sha_field(window, "first_bad"), commits > 1 ? " to " + sha_field(window, "last_bad") : "",
                    counted(commits, "commit"), time_field(window, "broken_at")));
  print(fmt::format("      {}: {}\n", suspects.size() == 1 ? "suspect" : "suspects", some_of(suspects)) +
        (window.at("last_good").is_null() ? "      no earlier commit is known to pass\n" : ""));
  if (const auto owners = owners_field(window); !owners.empty()) print("      owned by " + owners + '\n');
  if (!revert.empty()) print(fmt::format("      {} reverted {}\n", revert, sha_field(window, "culprit")));
  if (!fix.empty()) print(fmt::format("      passes from {}, {} UTC\n", fix, time_field(window, "fixed_at")));
  print(styled(Style::dim, "      in " + some_of(jobs)) + '\n');
}

int list_windows(const Options& options) {
  bool any = false;
  auto client = options.settings.client();
  client.for_each(get("/v1/windows", {{"repo", options.repo}, {"owner", options.owner}}), "windows",
                  [&](const json::object& window) {
                    options.json ? print_json(window) : print_window(window);
                    any = true;
                  });
  if (!any) refuse_unknown_names(client, options.repo, options.owner);
  if (!any && !options.json) print("No breakage windows.\n");
  return exit_done;
}

int print_viable(const Options& options) {
  const auto response = options.settings.client().call(
      get("/v1/viable", {{"repo", options.repo}, {"branch", options.branch}, {"jobs", join(options.jobs, "\n")}}));
  const auto& answer = response.json.as_object();
  const auto sha = field(answer, "sha");
  if (options.json) print_json(answer);
  if (sha.empty()) {
    complain(fmt::format("no recent commit of {} is green on all the required jobs", field(answer, "branch")));
    return exit_no;
  }
  if (!options.json) print(sha + '\n');
  return exit_done;
}

}  // namespace

Command windows_command() {
  const auto options = std::make_shared<Options>();
  Command command{"windows",
                  "List trunk's breakage windows, the open ones first",
                  {{"--repo", &options->repo, "Only this repository"},
                   {"--owner", &options->owner, "Only those of this owner in CODEOWNERS, or none for the unowned"},
                   {"--json", &options->json, "Print one JSON object for each window"}},
                  [options] { return list_windows(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

Command viable_command() {
  const auto options = std::make_shared<Options>();
  Command command{"viable",
                  "Print the newest trunk commit that is green on the required jobs; exit with 1 if there is none",
                  {{"--repo", &options->repo, "The repository; needed if there are several"},
                   {"--branch", &options->branch, "The trunk branch (default: main or master)"},
                   {"--job", &options->jobs, "A required job, where * is any text; repeatable"},
                   {"--json", &options->json, "Print JSON"}},
                  [options] { return print_viable(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

}  // namespace redcause
