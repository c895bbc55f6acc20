#include <fmt/core.h>
#include <unistd.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/fields.hpp"
#include "apps/commands/settings.hpp"
#include "base/cli/terminal.hpp"
#include "base/http/remote.hpp"
#include "base/http/sockets.hpp"
#include "service/api/doctor.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::chrono::seconds patience{20};

struct Options {
  Settings settings;
  std::string needs;
  std::string repo;
  bool json = false;
};

class Doctor {
public:
  explicit Doctor(const Options& options) : m_options{options} {}

  json::array examine() {
    try {
      const auto config = m_options.settings.config();
      if (m_options.settings.db.empty() || !m_options.settings.socket.empty()) {
        ask_daemon(config);
      } else {
        take(Client{config, {}}.call({.path = "/v1/doctor"}).json);
      }
    } catch (const std::exception& error) {
      add({"setup", error.what(), "Correct that, and run this again."});
    }
    return std::move(m_findings);
  }

private:
  void add(const Finding& finding) { m_findings.push_back(finding_json(finding)); }

  void ask_daemon(const Config& config) {
    const auto& address = config.socket;
    if (!has(address, "://") && !connect_to_path(address, patience)) {
      const bool refused = errno == EACCES;
      add({"socket", with_errno("cannot reach the daemon at " + address),
           refused ? "Join the group that owns the socket: `sudo usermod -aG redcause $USER`, then log in again."
                   : "Start it with `systemctl start redcause`, and see `journalctl -u redcause`; or give --socket."});
      // A folder that it cannot read is a likely reason for it not to start.
      for (const auto& finding : refused ? std::vector<Finding>{} : examine_host(config)) add(finding);
      return;
    }
    const auto response = call_remote(address, {.path = "/v1/doctor"}, patience);
    if (response.status == 200) {
      take(response.json);
      return;
    }
    add({response.status == 401 ? "token" : "daemon", detail_of(response),
         response.status == 401
             ? "Set REDCAUSE_TOKEN to the text in a [[token]]'s file, and reload the daemon if that is new."
             : "Check the address, and see `journalctl -u redcause`."});
  }

  void take(const json::value& answer) {
    const auto& sender = answer.at("sender").as_object();
    const auto holder = field(sender, "holder").empty() ? "a sender with no token" : "the " + field(sender, "holder");
    const auto source = enum_named<Trust>(field(sender, "source"));
    const auto needed = enum_named<Trust>(m_options.needs);
    const bool reads = sender.at("reads").as_bool();
    const bool allowed = needed ? source >= needed : reads || (m_options.needs.empty() && source);
    if (!allowed) {
      const auto right = m_options.needs.empty() ? "read" : m_options.needs;
      add({"right", fmt::format("{} lacks the right `{}`", holder, right),
           fmt::format(R"(Use a [[token]] with right = "{}". On the socket, see `{}` in the configuration.)", right,
                       needed ? "trusted_users" : "readers")});
    }
    Rights rights{.repos = {}};
    for (const auto& glob : sender.at("repos").as_array()) rights.repos.emplace_back(glob.as_string());
    // For a user, `repos` limits only reading. For a token it limits writing too.
    const bool is_user = holder.starts_with("the user ");
    if (allowed && !(is_user && needed) && !m_options.repo.empty() && !rights.covers(m_options.repo)) {
      add({"right", fmt::format("{} may not use {}", holder, m_options.repo),
           is_user ? "Add the user to its `readers`." : "Add it to the token's `repos`."});
    }
    for (const auto& finding : answer.at("findings").as_array()) m_findings.push_back(finding);
  }

  const Options& m_options;
  json::array m_findings;
};

int doctor(const Options& options) {
  if (!options.needs.empty() && !enum_named<Right>(options.needs)) {
    throw InputError{fmt::format("--needs is \"{}\"; expected one of {}", options.needs, enum_names<Right>())};
  }
  bool healthy = true;
  for (const auto& each : Doctor{options}.examine()) {
    const auto& finding = each.as_object();
    const bool serious = finding.at("serious").as_bool();
    healthy = healthy && !serious;
    if (options.json) {
      print_json(finding);
    } else {
      print(fmt::format("{} {}\n    fix: {}\n",
                        serious ? styled(Style::red, "problem:") : styled(Style::yellow, " advice:"),
                        field(finding, "problem"), field(finding, "fix")));
    }
  }
  if (healthy && !options.json) print("No problems found.\n");
  return healthy ? exit_done : exit_no;
}

}  // namespace

Command doctor_command() {
  const auto options = std::make_shared<Options>();
  Command command{"doctor",
                  "Say what is wrong with the set-up, and how to fix it",
                  {{"--needs", &options->needs, "Check that this user or token has a right: " + enum_names<Right>()},
                   {"--repo", &options->repo, "Check that it may use this repository"},
                   {"--json", &options->json, "Print one JSON object for each finding"}},
                  [options] { return doctor(*options); }};
  options->settings.add_store_flags(command);
  return command;
}

}  // namespace redcause
