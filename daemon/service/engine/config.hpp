// The configuration file. docs/configuration.md describes each key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/enums.hpp"
#include "model/owners_file.hpp"
#include "store/fleet/role.hpp"
#include "verdict/settings.hpp"

namespace redcause {

constexpr std::string_view default_config_path = "/etc/redcause/redcause.toml";

struct RepoConfig {
  std::string name;  ///< May hold `*`.
  std::vector<std::string> patterns;
  std::vector<std::string> required_jobs;
  std::vector<std::string> summary_jobs;
  bool accept_likely_excuses = false;
  int quarantine_after = 0;
  std::vector<std::string> trunks;
  std::vector<std::string> jenkins_jobs;
  std::vector<std::string> readers;
  std::string clone;
  int fetch_seconds = 0;
  std::optional<ForgeKind> forge;  ///< Whose syntax the clone's CODEOWNERS has.
};

enum class Right : std::uint8_t { read, job, forge, operator_ };  // NOLINT(readability-identifier-naming)
BOOST_DESCRIBE_ENUM(Right, read, job, forge, operator_)

/// Only the daemon reads the file, since every command reads the configuration.
struct TokenConfig {
  std::string name;
  std::string file;
  Right right = Right::read;
  std::vector<std::string> repos{"*"};
};

struct FleetConfig {
  FleetRole role = FleetRole::none;
  bool passing_logs = false;
};
BOOST_DESCRIBE_STRUCT(FleetConfig, (), (role, passing_logs))

struct Retention {
  int log_days = 30;
  int run_days = 400;
  int max_mb = 10240;

  [[nodiscard]] std::int64_t max_bytes() const { return std::int64_t{max_mb} * 1024 * 1024; }
};

struct Config {
  std::string db = "/var/lib/redcause/redcause.db";
  std::string socket = "/run/redcause/redcause.sock";
  std::string listen;
  std::string public_url;
  std::string link_key_file;
  std::vector<std::string> watch;
  std::string jenkins_home;
  int jenkins_days = 30;
  std::vector<std::string> trusted_users;
  std::vector<std::string> readers;  ///< Users, and groups as "@name".
  int job_mib_per_day = 65536;
  std::vector<TokenConfig> tokens;
  std::vector<std::string> open_repos;
  bool open_repos_given = false;  ///< An empty list opens nothing, and no list may open everything.
  std::vector<std::string> host_names;
  std::vector<std::string> patterns;
  bool builtin_patterns = true;
  std::vector<RepoConfig> repos;
  JudgeSettings judge;
  Retention retention;
  FleetConfig fleet;

  /// The first entry that matches, or an empty one.
  [[nodiscard]] const RepoConfig& repo(std::string_view name) const;
};

/// With no path, reads the default file if there is one. Paths in the file are relative to it. Throws InputError.
Config load_config(const std::string& path);

}  // namespace redcause
