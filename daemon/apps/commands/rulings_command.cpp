#include <cstdio>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/known_names.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"
#include "model/event.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::int64_t default_days = 14;
constexpr std::int64_t max_days = 3650;

struct Options {
  Settings settings;
  std::string repo, target, verdict, by, why, url, until;
  std::int64_t days = 0;
  bool yes = false;
  bool json = false;
};

std::string author(const Options& options) {
  if (!options.by.empty()) return options.by;
  if (const char* invoker = std::getenv("SUDO_USER")) return invoker;
  const auto* user = ::getpwuid(::getuid());
  return user != nullptr ? user->pw_name : std::to_string(::getuid());
}

std::string expiry(const Options& options) {
  if (options.days > max_days)
    throw InputError{fmt::format("--days is {}; expected at most {}", options.days, max_days)};
  if (options.until.empty()) return rfc3339(now() + ((options.days != 0 ? options.days : default_days) * day));
  if (options.days != 0) throw InputError{"give --days or --until, not both"};
  const auto time = parse_time(options.until.size() == 10 ? options.until + "T23:59:59Z" : options.until);
  if (!time) throw InputError{fmt::format("--until is \"{}\"; expected a date such as 2026-03-31", options.until)};
  return rfc3339(*time);
}

std::optional<json::object> find_ruling(Client& client, const std::string& repo, const std::string& id) {
  std::optional<json::object> found;
  client.for_each(get("/v1/rulings", {{"repo", repo}}), "rulings", [&](const json::object& ruling) {
    if (field(ruling, "id") == id) found = ruling;
  });
  return found;
}

bool concerns_quarantine(RulingKind kind) {
  return kind == RulingKind::flake || is_about_a_test(kind);
}

/// The latest form of a ruling holds, and those that concern quarantine count in their order. So a new one must be the
/// latest, even within one second.
Time next_time(Client& client, const std::string& repo, const std::string& id, const std::string& test = "",
               bool takes_its_turn = false) {
  auto time = now();
  // One ruling that is dated far ahead must not delay all the others.
  const auto soon = time + (5 * minute);
  client.for_each(get("/v1/rulings", {{"repo", repo}}), "rulings", [&](const json::object& ruling) {
    const auto made = parse_time(field(ruling, "time")).value_or(0);
    const auto kind = enum_named<RulingKind>(field(ruling, "kind"));
    if (field(ruling, "id") == id || (!test.empty() && field(ruling, "test") == test) ||
        (takes_its_turn && made < soon && kind && concerns_quarantine(*kind)))
      time = std::max(time, made + 1);
  });
  return time;
}

void print_preview(const json::object& preview) {
  constexpr std::size_t max_runs = 20;
  print(fmt::format("It applies to {}, and would newly excuse {}, of which {} were judged introduced.\n",
                    counted(preview.at("concerns").as_int64(), "stored run"), field(preview, "excuses"),
                    field(preview, "introduced")));
  const auto& runs = preview.at("runs").as_array();
  for (std::size_t i = 0; i < std::min(runs.size(), max_runs); ++i) {
    const auto& run = runs[i].as_object();
    print(fmt::format("  {} {}, becomes {}\n", verdict_label(field(run, "verdict")), run_title(run),
                      field(run, "becomes")));
  }
  if (const auto changes = preview.at("changes").to_number<std::size_t>(); changes > max_runs)
    print(fmt::format("  and {} more\n", changes - max_runs));
  for (const auto& [list, effect] : {std::pair{"unblocks", "unblock"}, std::pair{"blocks", "block"}}) {
    std::vector<std::string> pulls;
    for (const auto& pr : preview.at(list).as_array()) pulls.push_back(json::serialize(pr));
    if (!pulls.empty()) print(fmt::format("It would {} PR {}.\n", effect, join(pulls, ", ")));
  }
  for (const auto* effect : {"replaces", "ends"}) {
    if (!preview.contains(effect)) continue;
    for (const auto& each : preview.at(effect).as_array()) {
      const auto& other = each.as_object();
      print(fmt::format("It {} the {} ruling by {}: {}\n", effect, field(other, "kind"), printable(field(other, "by")),
                        printable(field(other, "why"))));
    }
  }
  if (const auto* waits = preview.if_contains("waits"); waits != nullptr && waits->as_bool())
    print("Quarantine is full, so its test must wait for a place. This failure is excused all the same.\n");
}

bool confirmed(const Options& options) {
  if (options.yes || ::isatty(STDIN_FILENO) == 0) return options.yes;
  flush_output();
  std::fputs("Record it? [y/N] ", stderr);
  return to_lower(static_cast<char>(std::getchar())) == 'y';
}

int rule(const Options& options, RulingKind kind, const char* target_field) {
  auto client = options.settings.client();
  const auto id_for = [&](Hash seed) { return to_hex(hash_of(options.target, seed)).substr(0, 8); };
  auto id = id_for(hash_of(target_field));
  const auto time = rfc3339(
      next_time(client, options.repo, id, is_about_a_test(kind) ? options.target : "", concerns_quarantine(kind)));
  // An earlier fix stays in the record, and still ends the quarantine that it ended.
  if (kind == RulingKind::fixed) id = id_for(hash_of(time));
  json::object event{{"type", "annotation"},  {"repo", options.repo},      {"id", id},
                     {"kind", name_of(kind)}, {"by", author(options)},     {"why", options.why},
                     {"url", options.url},    {"verdict", options.verdict}};
  event[target_field] = options.target;
  event["time"] = time;
  if (kind != RulingKind::overrule && kind != RulingKind::fixed) event["expires_at"] = expiry(options);
  const auto text = json::serialize(event);
  print_preview(client.call(get("/v1/rulings/preview", {{"event", text}})).json.as_object());
  if (!confirmed(options)) {
    complain("nothing was recorded; add --yes to record it");
    return exit_no;
  }
  client.call({.method = "POST", .path = "/v1/rulings", .body = text});
  print(fmt::format("Recorded as ruling {}.\n", id));
  return exit_done;
}

int withdraw(const Options& options) {
  auto client = options.settings.client();
  auto ruling = find_ruling(client, options.repo, options.target);
  if (!ruling) throw NotFound{fmt::format("{} has no ruling \"{}\"", options.repo, options.target)};
  auto& event = *ruling;
  event["time"] = rfc3339(next_time(client, options.repo, options.target));
  event["withdrawn"] = true;
  event["by"] = author(options);
  event["why"] = options.why;
  event.erase("source");
  client.call({.method = "POST", .path = "/v1/rulings", .body = json::serialize(event)});
  print(fmt::format("Withdrew ruling {}.\n", options.target));
  return exit_done;
}

void print_ruling(const json::object& ruling) {
  const auto expires = time_field(ruling, "expires_at");
  const auto target = field(ruling, "signature") + field(ruling, "job") + field(ruling, "run") + field(ruling, "test");
  print(fmt::format("{}  {} {} {}{}  {}\n", styled(Style::bold, field(ruling, "id")), field(ruling, "repo"),
                    field(ruling, "kind"), target, ruling.contains("verdict") ? " as " + field(ruling, "verdict") : "",
                    styled(Style::dim, field(ruling, "state") + (expires.empty() ? "" : ", until " + expires))));
  print(fmt::format("  {}, {}: {} {}\n", field(ruling, "by"), time_field(ruling, "time"), field(ruling, "why"),
                    field(ruling, "url")));
}

int list(const Options& options) {
  bool any = false;
  auto client = options.settings.client();
  client.for_each(get("/v1/rulings", {{"repo", options.repo}}), "rulings", [&](const json::object& ruling) {
    options.json ? print_json(ruling) : print_ruling(ruling);
    any = true;
  });
  if (!any) refuse_unknown_names(client, options.repo, "");
  if (!any && !options.json) print("No rulings.\n");
  return exit_done;
}

}  // namespace

Command rulings_command() {
  const auto options = std::make_shared<Options>();
  const auto signed_flags = [&](const char* target, const char* help) {
    return std::vector<Flag>{{target, &options->target, help, true},
                             {"--repo", &options->repo, "The repository", true},
                             {"--why", &options->why, "The reason, which authors will read", true},
                             {"--by", &options->by, "Who decided (default: your user name)"}};
  };
  const auto ruling = [&](RulingKind kind, const char* help, const char* target, const char* target_help) {
    Command command{std::string{name_of(kind)}, help, signed_flags(target, target_help),
                    [options, kind, name = lower(target)] { return rule(*options, kind, name.c_str()); }};
    command.flags.push_back({"--url", &options->url, "A link, such as to the issue"});
    command.flags.push_back({"--yes", &options->yes, "Record it without asking"});
    if (kind == RulingKind::overrule) {
      command.flags.push_back({"--verdict", &options->verdict, "introduced, unknown, upstream or flaky", true});
    } else if (kind != RulingKind::fixed) {
      command.flags.push_back({"--days", &options->days, "How long it lasts (default: 14)"});
      command.flags.push_back({"--until", &options->until, "Its last day, in place of --days"});
    }
    return command;
  };
  const auto* signature_help = "The failure's signature, or to cover any values its identity; `explain` shows both";
  const auto* test_help = "The test's whole name, as `flaky` lists it";
  Command command{.name = "rulings", .help = "Record, list and withdraw an operator's rulings"};
  command.subcommands = {
      {"list",
       "List the rulings",
       {{"--repo", &options->repo, "Only this repository"},
        {"--json", &options->json, "Print one JSON object for each"}},
       [options] { return list(*options); }},
      ruling(RulingKind::flake, "Mark a failure as a known flake", "SIGNATURE", signature_help),
      ruling(RulingKind::breakage, "Mark a failure as a known breakage", "SIGNATURE", signature_help),
      ruling(RulingKind::unstable, "Mark a job as unstable, which excuses all its failures", "JOB",
             "The job's name, where * is any text"),
      ruling(RulingKind::overrule, "Overrule one run's verdict", "RUN", "The run's id"),
      ruling(RulingKind::quarantine, "Put a flaky test in quarantine, so that its known failures block nobody", "TEST",
             test_help),
      ruling(RulingKind::fixed, "Mark a flaky test as fixed, which ends its quarantine and its flake rulings", "TEST",
             test_help),
      {"withdraw", "Withdraw a ruling", signed_flags("ID", "The ruling's id"),
       [options] { return withdraw(*options); }}};
  command.subcommands.back().flags.push_back({"--yes", &options->yes, "Changes nothing, as this never asks"});
  for (auto& subcommand : command.subcommands) options->settings.add_store_flags(subcommand);
  return command;
}

}  // namespace redcause
