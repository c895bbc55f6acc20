#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/run_flags.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/progress.hpp"
#include "base/cli/terminal.hpp"
#include "base/codec.hpp"

namespace redcause {
namespace {

constexpr std::int64_t max_runs_shown = 20;
constexpr std::size_t max_patterns_shown = 20;

struct Options {
  Settings settings;
  RunFlags runs;
  bool dry_run = false;
  bool json = false;
};

using Counts = std::map<std::string, std::int64_t, std::less<>>;

void print_change(const json::object& verdict) {
  print(fmt::format("{} -> {} {}\n", verdict_label(field(verdict, "was")), verdict_label(field(verdict, "verdict")),
                    run_title(verdict)));
  const auto& failures = verdict.at("failures").as_array();
  if (!failures.empty()) print(fmt::format("{:25}{}\n", "", failure_title(failures.front().as_object(), 120)));
}

void print_summary(const json::object& summary) {
  const auto unshown = summary.at("verdicts_changed").as_int64() - max_runs_shown;
  if (unshown > 0) print(fmt::format("... and {} more; --json lists all\n", unshown));
  if (const auto& moves = summary.at("verdicts").as_array(); !moves.empty()) {
    print('\n' + styled(Style::bold, "   runs  was           now") + '\n');
    for (const auto& each : moves) {
      const auto& move = each.as_object();
      print(fmt::format("{:>7}  {} -> {}\n", field(move, "runs"), verdict_label(field(move, "was")),
                        field(move, "verdict")));
    }
    print("\n");
  }
  const auto& patterns = summary.at("patterns").as_array();
  if (!patterns.empty()) print(styled(Style::bold, "  found    lost verdicts  pattern") + '\n');
  for (std::size_t i = 0; i < std::min(patterns.size(), max_patterns_shown); ++i) {
    const auto& one = patterns[i].as_object();
    print(fmt::format("{:>7} {:>7} {:>8}  {}\n", field(one, "found"), field(one, "lost"), field(one, "verdicts"),
                      one.at("pattern").is_null() ? "(none)" : printable(field(one, "pattern"))));
  }
  if (patterns.size() > max_patterns_shown)
    print(fmt::format("... and {} more\n", patterns.size() - max_patterns_shown));
}

void tell_outcome(const json::object& summary, Counts logs, bool dry_run) {
  flush_output();
  complain(fmt::format("logs: {} scanned again, {} that the change cannot affect, {} up to date already",
                       logs["scanned"] + logs["resumed"], logs["skipped"], logs["current"]));
  const auto tell = [&](const char* name, std::string_view noun, std::string_view what) {
    if (logs[name] > 0) complain(fmt::format("{} {}", counted(logs[name], noun), what));
  };
  tell("resumed", "scan", "came from an interrupted pass");
  tell("pruned", "pruned log", "kept the failures found before");
  tell("incomplete", "log", "too large to store whole kept the failures found before");
  tell("redacted", "log", dry_run ? "would have a secret redacted" : "had a secret redacted");
  complain(fmt::format("{} {}, and the failures of {}{}", counted(summary.at("verdicts_changed").as_int64(), "verdict"),
                       dry_run ? "would change" : "changed", counted(summary.at("failures_changed").as_int64(), "run"),
                       dry_run ? "; nothing was written" : ""));
}

/// The flags' patterns are in this process's configuration already, but not in a daemon's.
std::string patterns_to_send(const Options& options, Client& client) {
  client.call(get("/v1/repos", {}));  // Fails if there is no store or daemon.
  if (!options.settings.names_patterns() || client.lock_store()) return {};
  if (!options.dry_run) complain("the daemon goes on scanning new logs with the patterns of its own configuration");
  json::value sources;
  encode(read_pattern_sources(options.settings.pattern_paths), sources);
  return json::serialize(json::object{{"patterns", std::move(sources)}, {"builtin", !options.settings.no_builtin}});
}

int reclassify(const Options& options) {
  auto client = options.settings.client();
  HttpRequest request{"POST", "/v1/reclassify", options.runs.parameters(), {}, patterns_to_send(options, client)};
  request.query["dry_run"] = options.dry_run ? "true" : "false";
  request.query["limit"] = std::to_string(max_page_items);
  std::optional<Progress> progress{"runs"};
  Counts logs;
  json::object summary;
  for (std::int64_t listed = 0;;) {
    const auto answer = std::move(client.call(request).json.as_object());
    if (answer.contains("logs")) {
      for (const auto& [name, count] : answer.at("logs").as_object()) logs[name] += count.as_int64();
      progress->show(answer.at("done").as_int64(), answer.at("total").as_int64());
    }
    if (answer.contains("summary")) {
      summary = answer.at("summary").as_object();
      progress.reset();
    }
    for (const auto& verdict : answer.at("verdicts").as_array()) {
      if (options.json) print_json(verdict);
      if (!options.json && ++listed <= max_runs_shown) print_change(verdict.as_object());
    }
    if (answer.at("next").is_null()) break;
    request.query["after"] = field(answer, "next");
  }
  if (!options.json) print_summary(summary);
  tell_outcome(summary, std::move(logs), options.dry_run);
  return exit_done;
}

}  // namespace

Command reclassify_command() {
  const auto options = std::make_shared<Options>();
  Command command{"reclassify",
                  "Scan stored logs with the current patterns, and judge again; if interrupted, run it again to resume",
                  {{"--dry-run", &options->dry_run, "Only report what would change"},
                   {"--json", &options->json, "Print one JSON object for each verdict that changes"}},
                  [options] { return reclassify(*options); }};
  options->runs.add_to(command);
  options->settings.add_store_flags(command);
  options->settings.add_pattern_flags(command);
  return command;
}

}  // namespace redcause
