#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/run_flags.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/progress.hpp"
#include "base/cli/terminal.hpp"
#include "service/batch/export.hpp"
#include "service/engine/upgrade.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  RunFlags runs;
  std::string regex;
  std::string folder;
  std::int64_t days = 0;
  std::int64_t limit = 10;
  bool ignore_case = false;
  bool json = false;
};

void print_sighting(std::string_view heading, const json::object& sighting) {
  print(fmt::format("{}{}  {}  {}\n", heading, time_field(sighting, "time"), run_title(sighting),
                    field(sighting, "conclusion")));
  const auto& lines = sighting.at("lines").as_array();
  for (const auto& line : lines) print(numbered_lines(line.at("text").as_string(), line.at("line").as_int64(), 0));
  const auto more = sighting.at("count").as_int64() - std::ssize(lines);
  if (more > 0) print(styled(Style::dim, fmt::format("{:13}and {} more", "", more)) + '\n');
}

void print_search(const json::object& found, std::int64_t limit) {
  if (found.at("first").is_null()) {
    print("No stored log has such a line.\n");
    return;
  }
  const auto& jobs = found.at("jobs").as_array();
  print(fmt::format("{} in {}. Times are in UTC.\n\n", counted(found.at("lines").as_int64(), "line"),
                    counted(found.at("runs").as_int64(), "run")));
  print_sighting(styled(Style::bold, "First "), found.at("first").as_object());
  print_sighting(styled(Style::bold, "Last  "), found.at("last").as_object());
  print('\n' + styled(Style::bold, "   runs  failed  first             last              job") + '\n');
  for (const auto& each : std::span{jobs.data(), std::min(jobs.size(), static_cast<std::size_t>(limit))}) {
    const auto& job = each.as_object();
    print(fmt::format("{:>7} {:>7}  {:16}  {:16}  {} {}\n", field(job, "runs"), field(job, "failed"),
                      time_field(job, "first_seen"), time_field(job, "last_seen"), field(job, "job"),
                      styled(Style::dim, field(job, "repo"))));
  }
  if (std::ssize(jobs) > limit) print(fmt::format("... and {} more\n", std::ssize(jobs) - limit));
  if (found.at("runs").as_int64() <= 2) return;
  print('\n' + styled(Style::bold, "Latest") + '\n');
  for (const auto& sighting : found.at("sightings").as_array()) print_sighting("", sighting.as_object());
}

int search(const Options& options) {
  HttpRequest request{.path = "/v1/search", .query = options.runs.parameters()};
  request.query["regex"] = (options.ignore_case && !options.regex.empty() ? "(?i)" : "") + options.regex;
  request.query["limit"] = std::to_string(options.limit);
  const auto response = options.settings.client().call(request);
  const auto& found = response.json.as_object();
  options.json ? print_json(found) : print_search(found, options.limit);
  flush_output();
  const auto pruned = found.at("logs").at("pruned").as_int64();
  const auto incomplete = found.at("logs").at("incomplete").as_int64();
  if (pruned > 0) complain(counted(pruned, "pruned log") + " could not be searched");
  if (incomplete > 0) complain("only the start of " + counted(incomplete, "very large log") + " was searched");
  return exit_done;
}

void print_opaque(const json::object& group) {
  const auto& failure = group.at("failure").as_object();
  const auto& excerpt = failure.at("excerpt").as_object();
  const auto& jobs = group.at("jobs").as_array();
  print(fmt::format("{}  {}\n", styled(Style::bold, counted(group.at("runs").as_int64(), "run")),
                    failure_title(failure, 120)));
  print(styled(Style::dim,
               fmt::format("    {} unknown, {}; {} {}{}; last on {} in run {}", field(group, "unknown"),
                           counted(group.at("prs").to_number<std::int64_t>(), "PR"), field(group, "repo"),
                           std::string_view{jobs.front().as_string()}, jobs.size() > 1 ? " and other jobs" : "",
                           time_field(group, "last_seen"), field(group, "last_run"))) +
        '\n');
  print(numbered_lines(field(excerpt, "text"), excerpt.at("first").as_int64(), failure.at("line").as_int64()) + '\n');
}

int list_opaque(const Options& options) {
  const auto response = options.settings.client().call(get(
      "/v1/opaque",
      {{"repo", options.runs.repo}, {"days", std::to_string(options.days)}, {"limit", std::to_string(options.limit)}}));
  const auto& groups = response.json.at("opaque").as_array();
  if (groups.empty() && !options.json) print("No opaque failures.\n");
  for (const auto& group : groups) options.json ? print_json(group) : print_opaque(group.as_object());
  return exit_done;
}

int export_history(const Options& options) {
  const auto db = open_upgraded_for_reading(options.settings.config());
  const auto exported = [&] {
    Progress progress{"runs"};
    return export_store(*db, options.folder, options.runs.repo, std::bind_front(&Progress::show, &progress));
  }();
  complain(fmt::format("exported {} and {}", counted(exported.events, "event"), counted(exported.logs, "log")));
  return exit_done;
}

}  // namespace

Command search_command() {
  const auto options = std::make_shared<Options>();
  Command command{"search",
                  "Find when and where a line first and last appeared in the stored logs",
                  {{"REGEX", &options->regex, "In RE2's syntax, as in a pattern", true},
                   {"-i,--ignore-case", &options->ignore_case, "Ignore letter case"},
                   {"--limit", &options->limit, "How many of the latest runs to list (default: 10; at most 1000)"},
                   {"--json", &options->json, "Print JSON"}},
                  [options] { return search(*options); }};
  options->runs.add_to(command);
  options->settings.add_store_flags(command);
  return command;
}

Command opaque_command() {
  const auto options = std::make_shared<Options>();
  Command command{"opaque",
                  "Rank the failures that no pattern explains, to show which pattern to write next",
                  {{"--repo", &options->runs.repo, "Only this repository"},
                   {"--days", &options->days, "How far to look back from the latest failure (default: 30)"},
                   {"--limit", &options->limit, "How many to list (default: 10; at most 1000)"},
                   {"--json", &options->json, "Print one JSON object for each failure"}},
                  [options] { return list_opaque(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

Command export_command() {
  const auto options = std::make_shared<Options>();
  Command command{"export",
                  "Write the store's events and logs to a folder that `import` reads back",
                  {{"FOLDER", &options->folder, "A new or empty folder", true},
                   {"--repo", &options->runs.repo, "Only this repository"}},
                  [options] { return export_history(*options); }};
  options->settings.add_store_flags(command);
  // It reads the store's file, also beside a daemon.
  std::erase_if(command.flags, [](const Flag& flag) { return flag.name == "--socket" || flag.name == "--server"; });
  return command;
}

}  // namespace redcause
