// The configuration file. docs/configuration.md describes each key.
#pragma once

#include <string>
#include <vector>

#include "judge/settings.hpp"

namespace redcause {

constexpr std::string_view default_config_path = "/etc/redcause/redcause.toml";

struct RepoConfig {
  std::string name;  ///< May hold `*`.
  std::vector<std::string> patterns;
  std::vector<std::string> required_jobs;
  std::vector<std::string> summary_jobs;
};

struct Config {
  std::string db = "/var/lib/redcause/redcause.db";
  std::string socket = "/run/redcause/redcause.sock";
  std::string listen;
  std::vector<std::string> watch;
  std::vector<std::string> trusted_users;
  std::vector<std::string> patterns;
  bool builtin_patterns = true;
  std::vector<RepoConfig> repos;
  JudgeSettings judge;

  /// The first entry that matches, or an empty one.
  [[nodiscard]] const RepoConfig& repo(std::string_view name) const;
};

/// With no path, reads the default file if there is one. Paths in the file are relative to it. Throws InputError.
Config load_config(const std::string& path);

}  // namespace redcause
