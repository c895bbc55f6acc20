#include "adapters/mcp/tools.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <set>

#include <fmt/core.h>

#include "base/enums.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "model/verdict.hpp"
#include "scan/extract/select.hpp"
#include "service/engine/scan_file.hpp"
#include "views/failure_json.hpp"
#include "views/rerun.hpp"

namespace redcause::mcp {
namespace {

namespace json = boost::json;

/// The rest of an answer is kept for excerpts.
constexpr std::size_t percent_for_failures = 75;

json::object ask(Client& client, std::string path, Parameters query) {
  std::erase_if(query, [](const auto& entry) { return entry.second.empty(); });
  return std::move(client.call({.path = std::move(path), .query = std::move(query)}).json.as_object());
}

/// A record of the named members that are not null. `names` has spaces between them.
json::object record_of(std::string_view type, const json::value& from, std::string_view names) {
  json::object record;
  record["type"] = type;
  for (const auto name : split(names, " ")) {
    if (const auto* value = from.as_object().if_contains(name); value != nullptr && !value->is_null())
      record[name] = *value;
  }
  return record;
}

std::size_t offset_in(const Arguments& arguments, std::size_t size) {
  return std::min(static_cast<std::size_t>(arguments.number("offset")), size);
}

void note_rest(Answer& answer, std::size_t first, std::size_t end, std::size_t size, std::string_view noun) {
  if (first > 0)
    answer.leave_out(fmt::format("{} before the offset.", counted(static_cast<std::int64_t>(first), noun)));
  if (end == size) return;
  answer.leave_out(fmt::format("{} of {}. Ask again with {}.", size - end,
                               counted(static_cast<std::int64_t>(size), noun),
                               end == first ? "a greater max_bytes" : fmt::format("offset={}", end)));
}

struct Listed {
  const json::value* failure = nullptr;
  const json::value* job = nullptr;  ///< Null for a local log.
};

/// Gives whether all of it fitted. If not, the lines next to the failure's own may.
bool add_excerpt(Answer& answer, const json::value& failure, std::size_t number) {
  const auto add_within = [&](std::int64_t distance) {
    const auto focus = failure.at("line").to_number<std::int64_t>();
    const auto start = failure.at("excerpt").at("first").to_number<std::int64_t>();
    json::array lines;
    std::string_view rest = failure.at("excerpt").at("text").as_string();
    for (auto at = start; !rest.empty(); ++at) {
      const auto line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(rest.size(), line.size() + 1));
      if (std::abs(at - focus) <= distance) lines.emplace_back(line);
    }
    const auto first = std::max(start, focus - distance);
    return lines.empty() || answer.add({{"type", "excerpt"}, {"failure", number}, {"first", first}, {"lines", lines}});
  };
  if (add_within(INT64_MAX)) return true;
  add_within(3);
  return false;
}

/// As many failures as fit, each after its job, and then their excerpts.
void add_failures(Answer& answer, const std::vector<Listed>& listed, const Arguments& arguments) {
  const auto first = offset_in(arguments, listed.size());
  auto end = first;
  for (std::set<const json::value*> jobs{nullptr}; end < listed.size(); ++end) {
    const auto& [failure, job] = listed[end];
    const auto percent = end == first ? 100 : percent_for_failures;
    constexpr std::string_view of_job = "job run verdict proven required masked not_run rerun commands url";
    if (jobs.insert(job).second && !answer.add(record_of("job", *job, of_job), percent)) break;
    auto record = record_of("failure", *failure,
                            "verdict subject message kind file line proven provisional action explanation "
                            "to_prove signature");
    if (!record.contains("message")) record["text"] = failure->at("text");
    if (job != nullptr) {
      // A fraction would be written as 8.8E-1, which is easily misread.
      record["blame_percent"] = std::lround(100 * failure->at("blame").to_number<double>());
      record["run"] = job->at("run");
    }
    record["failure"] = end + 1;
    if (!answer.add(std::move(record), percent)) break;
  }
  note_rest(answer, first, end, listed.size(), "failure");
  std::int64_t missing = 0;
  for (auto i = first; i < end; ++i) missing += add_excerpt(answer, *listed[i].failure, i + 1) ? 0 : 1;
  if (missing > 0)
    answer.leave_out(counted(missing, "excerpt") + ", whole or in part. Read the log around a failure's line.");
}

void pr_failures(Client& client, const Arguments& arguments, Answer& answer) {
  const json::value pull(ask(client, "/v1/pr", {{"repo", arguments.text("repo")}, {"pr", arguments.text("pr")}}));
  answer.add(record_of("pr", pull, "repo pr head state counts"));
  answer.add(record_of("gate", pull.at("gate"), "pass pending summary"));
  std::vector<Listed> listed;
  std::int64_t summaries = 0;
  for (const auto& job : pull.at("jobs").as_array()) {
    if (job.at("verdict").is_null()) continue;
    if (job.at("summary").as_bool()) {
      ++summaries;
      continue;
    }
    for (const auto& failure : job.at("failures").as_array()) listed.push_back({&failure, &job});
  }
  // What the author must mend comes first, so that it is never what is left out.
  std::ranges::stable_sort(listed, {}, [](const Listed& one) {
    return std::pair{one.failure->at("proven").as_bool(),
                     enum_named<Label>(one.failure->at("verdict").as_string()).value_or(Label::unknown)};
  });
  add_failures(answer, listed, arguments);
  if (summaries > 0) answer.leave_out(counted(summaries, "job") + " that failed only because others did.");
}

/// The query for the failure that the arguments name. A test stands for its latest flake.
Parameters failure_named(Client& client, const Arguments& arguments) {
  Parameters query;
  for (const auto* name : {"repo", "signature", "run"}) query[name] = arguments.text(name);
  const auto test = arguments.text("test");
  if (test.empty() == query["signature"].empty())
    throw InputError{R"(give one of the arguments "signature" and "test")"};
  if (!test.empty()) {
    const auto flake = ask(client, "/v1/flake", {{"repo", query["repo"]}, {"test", test}});
    if (!flake.at("signature").is_string()) throw NotFound{fmt::format(R"(no failure of "{}" is known)", test)};
    query["signature"] = std::string_view{flake.at("signature").as_string()};
    query["run"] = std::string_view{flake.at("last_run").as_string()};
  } else if (!from_hex(query["signature"])) {
    throw InputError{
        fmt::format(R"(the argument "signature" is "{}"; expected 16 hexadecimal digits, or a name as "test")",
                    printable(query["signature"], 80))};
  }
  return query;
}

void failure_history(Client& client, const Arguments& arguments, Answer& answer) {
  const json::value history(ask(client, "/v1/failure", failure_named(client, arguments)));
  answer.add(record_of("history", history, "subject message kind seen first_seen first_run last_seen"));
  if (const auto* flake = history.as_object().if_contains("flake"); flake != nullptr && flake->is_object())
    answer.add(record_of("flake", *flake, "state runs minutes trend passes passes_needed"));
  if (!answer.add(record_of("places", history, "sampled jobs runners"), 50)) answer.leave_out("its jobs and runners.");
  const auto& weeks = history.at("weeks").as_array();
  const auto shown_weeks = std::min<std::size_t>(weeks.size(), 8);
  std::size_t added_weeks = 0;
  while (added_weeks < shown_weeks &&
         answer.add(record_of("week", weeks[weeks.size() - 1 - added_weeks], "week seen runs")))
    ++added_weeks;
  if (added_weeks < weeks.size()) answer.leave_out("the earlier weeks.");
  auto earlier = history.at("seen").to_number<std::int64_t>();
  for (const auto& run : history.at("runs").as_array()) {
    if (!answer.add(record_of("run", run, "run job pr branch commit time result"))) break;
    --earlier;
  }
  if (earlier > 0) answer.leave_out(counted(earlier, "earlier run") + ". A greater max_bytes shows up to 50 runs.");
}

void read_log(Client& client, const Arguments& arguments, Answer& answer) {
  const auto count = arguments.number("lines", 100);
  auto from = arguments.number("from");
  Parameters query{{"repo", arguments.text("repo")}, {"id", arguments.text("run")}, {"from", arguments.text("from")}};
  if (const auto wanted = arguments.text("find"); !wanted.empty()) {
    auto search = query;
    search["find"] = wanted;
    const json::value found = ask(client, "/v1/lines", std::move(search)).at("line");
    answer.add({{"type", "match"}, {"line", found}});
    if (found.is_null()) return;
    from = std::max<std::int64_t>(found.to_number<std::int64_t>() - std::min<std::int64_t>(3, count / 2), 1);
  }
  query["from"] = std::to_string(from);
  query["limit"] = std::to_string(count);
  const json::value log(ask(client, "/v1/lines", std::move(query)));
  answer.add(record_of("log", log, "total live"));

  // Of a log's end, the last lines are the ones to keep.
  const bool from_end = from == 0;
  const auto& lines = log.at("lines").as_array();
  const auto start = log.at("first").to_number<std::int64_t>();
  const auto size = std::ssize(lines);
  std::int64_t shown = 0;
  for (; shown < size; ++shown) {
    const auto i = from_end ? size - 1 - shown : shown;
    if (!answer.add({{"line", start + i}, {"text", lines[static_cast<std::size_t>(i)].at(1)}})) break;
  }
  if (from_end) answer.reverse_last(static_cast<std::size_t>(shown));
  const auto first = from_end ? start + size - shown : start;
  const auto total = log.at("total").to_number<std::int64_t>();
  if (first > 1 && total > 0) answer.leave_out(fmt::format("lines 1 to {}.", std::min(first - 1, total)));
  if (first + shown <= total)
    answer.leave_out(fmt::format("lines {0} to {1}. Ask again with from={0}.", first + shown, total));
  if (const auto missing = log.at("missing").to_number<std::int64_t>(); missing > 0)
    answer.leave_out(counted(missing, "later line") + " that the store does not hold.");
}

/// The list has the open windows first.
json::array open_windows(Client& client, const std::string& repo, const json::value& branch) {
  json::array open;
  for (Parameters query{{"repo", repo}, {"limit", "50"}};;) {
    const auto page = ask(client, "/v1/windows", query);
    for (const auto& window : page.at("windows").as_array()) {
      if (!window.at("fixed_by").is_null()) return open;
      if (window.at("branch") == branch) open.push_back(window);
    }
    if (page.at("next").is_null()) return open;
    query["after"] = std::string_view{page.at("next").as_string()};
  }
}

void trunk_state(Client& client, const Arguments& arguments, Answer& answer) {
  const auto repo = arguments.text("repo");
  const json::value viable(ask(client, "/v1/viable", {{"repo", repo}, {"branch", arguments.text("branch")}}));
  const auto windows = open_windows(client, repo, viable.at("branch"));
  auto trunk = record_of("trunk", viable, "repo branch tip");
  trunk["newest_green"] = viable.at("sha");
  trunk["breakages"] = windows.size();
  answer.add(std::move(trunk));
  constexpr std::string_view of_window =
      "subject message kind jobs broken_at first_bad last_good culprit suspects run signature";
  const auto first = offset_in(arguments, windows.size());
  auto end = first;
  while (end < windows.size() && answer.add(record_of("breakage", windows[end], of_window))) ++end;
  note_rest(answer, first, end, windows.size(), "breakage");
}

void scan_log(const PatternChoice& choice, const Arguments& arguments, Answer& answer) {
  // Standard input carries the protocol, and a pipe or a device may never end.
  const auto path = std::filesystem::absolute(arguments.text("path"));
  if (std::error_code error; !is_regular_file(path, error)) {
    throw InputError{fmt::format(R"(the argument "path" is "{}": {})", printable(path.native()),
                                 error ? error.message() : "not a regular file")};
  }
  const auto patterns = load_patterns(choice);
  Matcher matcher{patterns};
  const bool failed = arguments.is_true("failed");
  const auto scan = scan_file(matcher, path, {.depth = failed ? Depth::everything : Depth::failures});
  const auto failures = select_failures(scan, failed ? Ended::failed : Ended::unknown);

  json::object summary{{"type", "scan"}, {"failures", failures.size()}};
  if (const auto rerun = rerun_command(failures); !rerun.empty()) summary["rerun"] = rerun;
  if (!scan.cut.empty()) summary["incomplete"] = scan.cut;
  answer.add(std::move(summary));
  json::array objects;
  for (const auto& failure : failures) objects.emplace_back(failure_json(failure));
  std::vector<Listed> listed;
  for (const auto& object : objects) listed.push_back({&object});
  add_failures(answer, listed, arguments);
}

}  // namespace

std::vector<Tool> make_tools(const std::function<Client()>& connect, const PatternChoice& patterns) {
  const auto connected = [&](void (*tool)(Client&, const Arguments&, Answer&)) {
    return [connect, tool](const Arguments& arguments, Answer& answer) {
      auto client = connect();
      tool(client, arguments, answer);
    };
  };
  const Parameter repo{"repo", Type::string, "The repository, as in owner/name", true};
  const Parameter offset{"offset", Type::integer, "How many to skip, as an earlier answer tells", false, 0};
  return {
      {"pr_failures",
       "Whose fault each CI failure of a pull request is, with excerpts and rerun commands. Call this before mending a "
       "red build. The verdict `introduced` is the PR's fault, and `unknown` may be. `upstream` (trunk is broken) and "
       "`flaky` are not, for certain if `proven`; otherwise `to_prove` says what would settle it. `blame_percent` is "
       "the "
       "chance that the PR caused it.",
       {repo, {"pr", Type::integer, "The pull request's number", true}, offset},
       connected(pr_failures)},
      {"failure_history",
       "How often and where one failure has been seen: by job, runner and week, and its latest runs.",
       {repo,
        {"signature", Type::string, "The failure's `signature`, from another tool"},
        {"test", Type::string, "In place of `signature` and `run`: a flaky test's whole name"},
        {"run", Type::string, "A run that has the failure, which tells it from similar ones"}},
       connected(failure_history)},
      {"read_log",
       "Numbered lines of a run's log: its end, or from a line, or around the first match of a text.",
       {repo,
        {"run", Type::string, "The run's id, from another tool", true},
        {"from", Type::integer, "The first line to read or to search"},
        {"lines", Type::integer, "How many lines (default: 100)", false, 1, max_page_items},
        {"find", Type::string, "Plain text to look for, in any letter case"}},
       connected(read_log)},
      {"trunk_state",
       "Trunk's tip, its newest green commit, and what is broken on it now, with the commits under suspicion.",
       {repo, {"branch", Type::string, "Which trunk, if there are several"}, offset},
       connected(trunk_state)},
      {"scan_log",
       "The failures in a log or test report on this machine, with excerpts. It does not say whose fault they are.",
       {{"path", Type::string, "The file, plain or compressed", true},
        {"failed", Type::boolean, "The job is known to have failed, so always give a best guess"},
        offset},
       [patterns](const Arguments& arguments, Answer& answer) { scan_log(patterns, arguments, answer); }}};
}

}  // namespace redcause::mcp
