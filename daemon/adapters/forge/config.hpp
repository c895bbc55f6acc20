// The bot's configuration. docs/bot.md describes each key.
#pragma once

#include <string>
#include <vector>

#include "base/time.hpp"
#include "model/owners_file.hpp"

namespace redcause::bot {

struct RepoConfig {
  std::string name;
  std::vector<std::string> trunks;  ///< Beside the default branch.
  std::vector<std::string> trunk_events{"push", "schedule"};
  std::vector<std::string> ignore_jobs;
  std::vector<std::string> quiet_authors;
  bool comment = true;
  std::string status;  ///< Its name.
  bool authors_may_excuse = false;
  int reruns_per_head = 0;
  int reruns_per_day = 100;
  std::string chat_url;
  bool tell_suspects = false;
  bool tickets = false;
  int tickets_per_day = 5;
  Time ticket_after = 4 * hour;  ///< How long a breakage must have lasted.
  int ticket_after_runs = 5;     ///< How many runs a flake must have cost.
};

struct ForgeConfig {
  ForgeKind kind = ForgeKind::github;
  std::string url;
  std::string token;
  std::string app_id;
  std::string app_key;
  std::string webhook_secret;
  int requests_per_hour = 5000;
  std::vector<RepoConfig> repos;
};

struct Config {
  std::string daemon = "/run/redcause/redcause.sock";  ///< A path, or a URL.
  std::string daemon_token;
  std::string state = "/var/lib/redcause-bot/bot.db";
  std::string listen;
  Time poll = minute;
  Time backfill = week;
  Time fresh = 0;  ///< How long before the first start a failure still gets a comment.
  Time timeout = 30;
  std::vector<ForgeConfig> forges;
};

/// Whether it has the form of "acme/app".
bool is_repo_name(std::string_view name);

/// Reads the secrets that it names too. Throws an InputError that names the line.
Config load_config(const std::string& path);

}  // namespace redcause::bot
