#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "apps/commands/slow_output.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "service/engine/time_file.hpp"
#include "views/timing_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

struct Options {
  Settings settings;
  std::vector<std::string> logs;
  std::vector<std::string> baselines;
  std::string trunk, run, repo, job, level, over;
  std::int64_t days = 0;
  std::int64_t limit = 0;
  bool json = false;
  bool exported = false;

  /// People get the top of each list, and programs all of it.
  [[nodiscard]] std::size_t rows(std::size_t for_people) const {
    return limit > 0 ? static_cast<std::size_t>(limit) : json || exported ? SIZE_MAX : for_people;
  }
};

constexpr std::size_t table_rows = 10;

std::optional<Timing> baseline_of(const Options& options, Matcher& matcher) {
  if (!options.trunk.empty()) {
    const auto request = get("/v1/baseline", {{"repo", options.repo}, {"job", options.trunk}});
    return timing_from_json(options.settings.client().call(request).json.as_object());
  }
  std::vector<Timing> timings;
  for (const auto& path : options.baselines) {
    time_logs(matcher, path, [&](TimedLog log) {
      if (log.timing.spans.empty()) throw InputError{fmt::format("{}: the baseline has no durations", log.name)};
      timings.push_back(std::move(log.timing));
    });
  }
  return timings.empty() ? std::nullopt : std::optional{usual_timing(timings)};
}

int rank_logs(const Options& options) {
  Matcher matcher{load_patterns(pattern_choice(options.settings.config(), options.repo))};
  const auto baseline = baseline_of(options, matcher);
  const auto show = [&](const TimedLog& log) {
    const auto limit = options.json ? options.rows(0) : SIZE_MAX;
    json::object object{{"log", printable(log.name, 4096)}};
    for (auto& [name, value] : timing_json(log.timing, limit)) object[name] = std::move(value);
    const RunClock clock{.on_trunk = baseline && !options.trunk.empty() ? baseline->total : 0};
    object["timeout"] =
        timeout_json(log.timeout ? std::optional{explain_timeout(*log.timeout, log.timing, clock)} : std::nullopt);
    if (baseline) add_comparison(object, log.timing, *baseline, limit);
    if (!options.json) {
      print(timing_text(field(object, "log"), object, options.rows(table_rows)));
      return;
    }
    if (log.timing.total == 0) complain(field(object, "log") + ": it has no durations or timestamps");
    print_json(object);
  };

  int status = exit_done;
  for (const auto& path : options.logs) {
    try {
      time_logs(matcher, path, show);
    } catch (const InputError& error) {
      if (options.json) print_json({{"log", printable(path, 4096)}, {"error", printable(error.what(), 4096)}});
      complain(error.what());
      status = exit_bad_input;
    }
  }
  return status;
}

int rank_run(const Options& options) {
  const auto limit = options.json && options.limit > 0 ? options.limit : max_page_items;
  const auto response = options.settings.client().call(
      get("/v1/timing", {{"repo", options.repo}, {"id", options.run}, {"limit", std::to_string(limit)}}));
  options.json
      ? print_json(response.json)
      : print(timing_text("Run " + printable(options.run), response.json.as_object(), options.rows(table_rows)));
  return exit_done;
}

int rank_trunk(const Options& options) {
  if (options.exported && options.over.empty()) throw InputError{"--export needs --over, such as --over 60"};
  const auto request = get("/v1/slow", {{"repo", options.repo},
                                        {"job", options.job},
                                        {"level", options.level},
                                        {"over", options.over},
                                        {"days", std::to_string(options.days)}});
  json::object times;
  std::size_t count = 0;
  options.settings.client().for_each(request, "slow", [&](const json::object& row) {
    if (count++ >= options.rows(2 * table_rows)) return;
    if (options.exported) {
      options.json ? void(times[field(row, "name")] = row.at("seconds")) : print(field(row, "name") + '\n');
    } else {
      options.json ? print_json(row) : print((count == 1 ? slowest_heading() : "") + slowest_row(row));
    }
  });
  if (options.exported && options.json) print_json(times);
  if (count == 0) complain("no recent green trunk run has such durations");
  return exit_done;
}

int run_slow(const Options& options) {
  const bool of_trunk =
      !options.job.empty() || !options.level.empty() || !options.over.empty() || options.days > 0 || options.exported;
  if (int{of_trunk} + int{!options.logs.empty()} + int{!options.run.empty()} > 1) {
    throw InputError{"give logs, or --run, or the flags that list trunk's slowest; see redcause slow --help"};
  }
  const int baselines = int{!options.baselines.empty()} + int{!options.trunk.empty()};
  if (baselines > int{!options.logs.empty()}) throw InputError{"give a log, and one of --baseline and --trunk"};
  return !options.logs.empty() ? rank_logs(options) : !options.run.empty() ? rank_run(options) : rank_trunk(options);
}

}  // namespace

Command slow_command() {
  const auto options = std::make_shared<Options>();
  Command command{
      "slow",
      "Show where the time went in logs or a stored run; with neither, list trunk's slowest tests",
      {{"LOG", &options->logs, "A log, a JUnit report, a folder of them, or - for standard input"},
       {"--baseline", &options->baselines, "Show what became slower since this log; repeatable"},
       {"--trunk", &options->trunk, "Show what is slower than in this job's stored trunk runs"},
       {"--run", &options->run, "A stored run, which is compared with trunk"},
       {"--repo", &options->repo, "The repository; needed if the store has several"},
       {"--job", &options->job, "List only this job's, where * is any text"},
       {"--level", &options->level, "List each step, suite, class or test (default: test)"},
       {"--days", &options->days, "How far back the list's trend goes (default: 30)"},
       {"--over", &options->over, "List only what takes this long, such as 60 or 5m"},
       {"--export", &options->exported, "Print only the list's names; with --json, one object of names and seconds"},
       {"--limit", &options->limit, "How many rows a table has"},
       {"--json", &options->json, "Print one JSON object for each log, run or row"}},
      [options] { return run_slow(*options); }};
  options->settings.add_store_flags(command);
  options->settings.add_pattern_flags(command);
  return command;
}

}  // namespace redcause
