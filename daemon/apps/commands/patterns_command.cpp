#include <algorithm>
#include <set>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/pattern_flags.hpp"
#include "apps/commands/ranking_output.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "scan/extract/samples.hpp"
#include "scan/extract/select.hpp"
#include "scan/match/literals.hpp"
#include "service/engine/scan_file.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

struct Options {
  PatternFlags patterns;
  bool json = false;
  std::string log;
  std::int64_t line = 0;
  std::vector<std::string> logs;
  std::vector<std::string> baselines;
};

int list(const Options& options) {
  for (const auto& pattern : load_library(options.patterns.choice()).patterns) {
    const bool failure = pattern.role == Role::failure;
    if (!options.json) {
      const auto what = failure ? fmt::format("{} {}", name_of(pattern.kind), name_of(pattern.tier))
                                : std::string{name_of(pattern.role)};
      print(fmt::format("{:<40} {:<20} {}\n", printable(pattern.id), what, styled(Style::dim, pattern.place)));
      continue;
    }
    boost::json::array literals;
    for (const auto& literal : required_literals(pattern.regex)) literals.emplace_back(printable(literal.text));
    const boost::json::object object{{"id", pattern.id},
                                     {"role", name_of(pattern.role)},
                                     {"kind", or_null(failure ? name_of(pattern.kind) : "")},
                                     {"tier", or_null(failure ? name_of(pattern.tier) : "")},
                                     {"regex", pattern.regex},
                                     {"literals", std::move(literals)},
                                     {"place", printable(pattern.place)}};
    print(boost::json::serialize(object) + '\n');
  }
  return exit_done;
}

int check(const Options& options) {
  const auto library = load_library(options.patterns.choice());
  const auto problems = check_samples(library);
  const auto slow = slow_patterns(library);
  for (const auto& message : problems) print(message + '\n');
  for (const auto& message : slow) print(message + '\n');
  print(fmt::format("{} with {}: {} wrong, {} slow\n", counted(std::ssize(library.patterns), "pattern"),
                    counted(std::ssize(library.samples), "sample"), problems.size(), slow.size()));
  return problems.empty() ? exit_done : exit_no;
}

std::string fate(const Scan& scan, const std::vector<FailureGroup>& groups, LineNumber line, bool dropped) {
  std::size_t count = 0;
  for (const auto& group : groups) count += group.failures.size();
  std::size_t place = 0;
  for (const auto& group : groups) {
    for (const auto& failure : group.failures) {
      ++place;
      if (failure.line != line) continue;
      auto text = fmt::format("It is failure {} of {}: {}, subject \"{}\", message \"{}\".\n{}", place, count,
                              name_of(failure.kind), failure.subject, failure.message, score_text(group));
      text.pop_back();
      return text;
    }
  }
  if (scan.outcome == Outcome::passed) return "It is no failure, since the log says that the job passed.";
  const auto candidate = std::ranges::find(scan.candidates, line, [](const auto& one) { return one.failure.line; });
  if (candidate == scan.candidates.end() || dropped) return "It is no failure.";
  if (std::ranges::count(scan.endings, candidate->step, &Ending::step) == 0) return "Its step did not fail.";
  return fmt::format("It is a {}, and something else in its step explains more.", name_of(candidate->failure.tier));
}

int why(const Options& options) {
  Matcher matcher{load_patterns(options.patterns.choice())};
  std::string notes;
  const Trace trace = [&](LineNumber line, std::string_view pattern, std::string_view what) {
    if (line == options.line) notes += fmt::format("  {}: {}\n", printable(pattern), what);
  };
  std::string text;
  LineNumber lines = 0;
  const auto keep_line = [&](std::string_view block) {
    lines += std::ranges::count(block, '\n');
    for (LookBack behind{block, lines}; !behind.done() && behind.last() >= options.line;) {
      const auto line = behind.previous();
      if (line.number == options.line) text = printable(line.tagged);
    }
  };
  const auto scan = scan_file(matcher, options.log, {.recorder = keep_line, .trace = trace});
  if (options.line > scan.lines) throw InputError{fmt::format("{} has {}", options.log, counted(scan.lines, "line"))};
  const auto groups = rank_failures(scan, find_failures(scan, Ended::unknown, {}, trace), {});

  print(fmt::format("{}\n{}{}\n", styled(Style::bold, fmt::format("{}: {}", options.line, text)),
                    notes.empty() ? "  No pattern starts on this line.\n" : notes,
                    fate(scan, groups, options.line, has(notes, ": dropped"))));
  if (!groups.empty() && groups.front().failures.front().line != options.line) {
    const auto& best = groups.front().failures.front();
    print(fmt::format("The first failure is on line {} ({}): {}\n{}", best.line,
                      best.pattern.empty() ? "a guess" : best.pattern, best.text, score_text(groups.front())));
  }
  return exit_done;
}

int rank(const Options& options) {
  Matcher matcher{load_patterns(options.patterns.choice())};
  std::set<Hash> green;
  for (const auto& baseline : options.baselines) {
    const auto printed = scan_file(matcher, baseline, {}).digest.printed;
    green.insert(printed.begin(), printed.end());
  }
  for (const auto& log : options.logs) {
    const auto scan = scan_file(matcher, log, {.depth = green.empty() ? Depth::failures : Depth::everything});
    const auto groups =
        rank_failures(scan, find_failures(scan, Ended::unknown), [&](Hash hash) { return green.contains(hash); });
    print(options.json ? ranking_json(log, groups) : ranking_text(log, groups));
  }
  return exit_done;
}

}  // namespace

Command patterns_command() {
  const auto options = std::make_shared<Options>();
  Command command{.name = "patterns", .help = "Tools for writing patterns"};
  command.subcommands = {
      {"list",
       "List the patterns",
       {{"--json", &options->json, "Print JSON, with each pattern's literals"}},
       [options] { return list(*options); }},
      {"check", "Run the patterns' samples, and name slow patterns", {}, [options] { return check(*options); }},
      {"why",
       "Say what matched a line, and why it won or was dropped",
       {{"LOG", &options->log, "The log", true}, {"LINE", &options->line, "The line's number", true}},
       [options] { return why(*options); }},
      {"rank",
       "Show the features and scores that put a log's failures in order",
       {{"LOG", &options->logs, "The logs", true},
        {"--baseline", &options->baselines, "A passing log, whose errors rank lower but are not left out; repeatable"},
        {"--json", &options->json, "Print one JSON object for each log"}},
       [options] { return rank(*options); }}};
  for (auto& subcommand : command.subcommands) options->patterns.add_to(subcommand);
  return command;
}

}  // namespace redcause
