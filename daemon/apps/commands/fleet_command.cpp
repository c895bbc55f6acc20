#include <thread>

#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"

namespace redcause {
namespace {

namespace json = boost::json;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Options {
  Settings settings;
  std::int64_t timeout = 300;
  bool ignore_running = false;
  bool json = false;
};

json::object status_of(const Options& options) {
  const auto config = options.settings.config();
  auto status = Client{config, config.socket}.call({.path = "/v1/fleet"}).json.as_object();
  if (field(status, "role") == "none") throw InputError{"the daemon is in no fleet: its configuration has no [fleet]"};
  return status;
}

std::int64_t in_outbox(const json::object& status, std::string_view stream) {
  return status.at("outbox").at(stream).at("count").to_number<std::int64_t>();
}

std::string waiting(const json::object& status) {
  return fmt::format("{} and {}", counted(in_outbox(status, "facts"), "fact"),
                     counted(in_outbox(status, "logs"), "log"));
}

void print_hub(const json::object& status) {
  for (const auto& [name, value] : status.at("streams").as_object()) {
    const auto& stream = value.as_object();
    print(fmt::format("{:<9}read up to {}; {} missed, {} set aside, {} dropped by hosts; replaced {}\n",
                      std::string{name} + ':', field(stream.at("place").as_object(), "sequence"),
                      field(stream, "missed"), field(stream, "set_aside"), field(stream, "dropped"),
                      counted(stream.at("replaced").to_number<std::int64_t>(), "time")));
  }
  print(fmt::format("behind:  {}\n", status.at("behind").is_null()
                                         ? "not known"
                                         : counted(status.at("behind").to_number<std::int64_t>(), "fact")));
  if (const auto why = field(status, "outdated"); !why.empty())
    print(fmt::format("pending: {}\n", styled(Style::red, why)));
  for (const auto& why : status.at("missing").as_array()) {
    print(fmt::format("missing: {}\n", styled(Style::red, std::string_view{why.as_string()})));
  }
  for (const auto& each : status.at("lagging").as_array()) {
    const auto& host = each.as_object();
    print(fmt::format("lagging: {}  {} in {}\n", time_field(host, "time"), field(host, "host"), field(host, "repo")));
  }
  for (const auto& each : status.at("set_aside").as_array()) {
    const auto& message = each.as_object();
    print(fmt::format("aside:   {}  {} {} on {}: {}\n", time_field(message, "time"), field(message, "stream"),
                      field(message, "sequence"), field(message, "subject"), field(message, "why")));
  }
}

int show_status(const Options& options) {
  const auto status = status_of(options);
  if (options.json) {
    print_json(status);
    return exit_done;
  }
  const auto problem = field(status, "problem");
  print(fmt::format("role:    {}\nlink:    {}\noutbox:  {}\n", field(status, "role"),
                    problem.empty() ? "connected" : styled(Style::red, problem), waiting(status)));
  if (field(status, "role") == "hub") print_hub(status);
  return exit_done;
}

/// Empty once all is sent.
std::string what_is_left(const Options& options) try {
  const auto status = status_of(options);
  std::vector<std::string> left;
  if (in_outbox(status, "facts") + in_outbox(status, "logs") > 0) {
    const auto problem = field(status, "problem");
    left.push_back(fmt::format("the outbox holds {}{}", waiting(status), problem.empty() ? "" : " (" + problem + ')'));
  }
  for (const auto& name : status.at("growing_logs").as_array()) {
    if (!options.ignore_running) left.push_back(fmt::format("{} has not ended", std::string_view{name.as_string()}));
  }
  return join(left, "; ");
} catch (const InputError&) {
  throw;
} catch (const std::exception& error) {
  return error.what();  // The daemon may be restarting.
}

int drain(const Options& options) {
  // Some sources are polled, so a job that has just ended may not be in the store yet.
  constexpr auto settling_time = 2s;
  if (options.timeout > week) throw InputError{"--timeout may be at most a week"};
  const auto start = Clock::now();
  for (auto quiet_since = start;; std::this_thread::sleep_for(50ms)) {
    const auto left = what_is_left(options);
    const auto time = Clock::now();
    if (left.empty() && time - quiet_since >= settling_time) return exit_done;
    if (left.empty()) continue;
    if (time - start > std::chrono::seconds{options.timeout}) throw std::runtime_error{"gave up waiting: " + left};
    // Other jobs' facts may never stop coming.
    if (!options.ignore_running) quiet_since = time;
  }
}

int accept_gaps(const Options& options) {
  const auto config = options.settings.config();
  Client{config, config.socket}.call({.method = "POST", .path = "/v1/fleet/accept-gaps"});
  return exit_done;
}

}  // namespace

Command fleet_command() {
  const auto options = std::make_shared<Options>();
  Command command{.name = "fleet", .help = "Check or drain a daemon that shares its runs with other hosts"};
  command.subcommands = {
      {"status",
       "Show the link, the outbox and, on a hub, the streams and the hosts that lag",
       {{"--json", &options->json, "Print JSON"}},
       [options] { return show_status(*options); }},
      {"drain",
       "Wait until every run has ended and been sent, so that this host can be destroyed",
       {{"--timeout", &options->timeout, "Give up after this many seconds, with status 3 (default: 300)"},
        {"--ignore-running", &options->ignore_running, "Do not wait for logs that are still growing"}},
       [options] { return drain(*options); }},
      {"accept-gaps",
       "Let this hub's gates pass again, once the facts that it missed have been brought back or made again",
       {},
       [options] { return accept_gaps(*options); }}};
  for (auto& each : command.subcommands) options->settings.add_daemon_flags(each);
  return command;
}

}  // namespace redcause
