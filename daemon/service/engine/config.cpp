#include "service/engine/config.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <unistd.h>

#include "base/file.hpp"
#include "base/toml_table.hpp"

namespace redcause {
namespace {

void read_judge(const TomlTable& table, JudgeSettings& to) {
  read_between(table, "reach_commits", to.reach_commits, 1, 1000);
  read_between(table, "flake_days", to.flake_days, 1, 1000);
  read_between(table, "flake_risk", to.flake_risk, 0.0, 1.0);
  read_between(table, "max_quarantined", to.max_quarantined, 0, 200);
  table.refuse_other_keys();
}

void read_retention(const TomlTable& table, Retention& to) {
  read_between(table, "run_days", to.run_days, 1, 36500);
  to.log_days = std::min(to.log_days, to.run_days);
  read_between(table, "log_days", to.log_days, 1, 36500);
  if (to.log_days > to.run_days)
    table.fail("log_days", fmt::format("log_days is over run_days, which is {}", to.run_days));
  read_between(table, "max_mb", to.max_mb, 1, 1'000'000'000);
  table.refuse_other_keys();
}

FamilyRule read_family(const TomlTable& table) {
  FamilyRule rule;
  table.read("repo", rule.repo);
  table.read("jobs", rule.jobs);
  table.read("name", rule.name);
  table.refuse_other_keys();
  if (rule.jobs.empty()) table.fail("jobs", "jobs is missing or empty");
  return rule;
}

TokenConfig read_token(const TomlTable& table, const std::filesystem::path& folder) {
  TokenConfig token{.file = folder / table.required("file")};
  token.name = std::filesystem::path{token.file}.filename();
  table.read("name", token.name);
  table.read("right", token.right);
  if (table.has("repos")) token.repos.clear();
  table.read("repos", token.repos);
  table.refuse_other_keys();
  if (token.repos.empty()) table.fail("repos", "repos is empty; leave it out to allow every repository");
  return token;
}

void read_fleet(const TomlTable& table, FleetConfig& to) {
  if (!table.has("role")) table.fail("role", R"([fleet] needs role = "host" or "hub")");
  table.read("role", to.role);
  table.read("passing_logs", to.passing_logs);
  table.refuse_other_keys();
}

}  // namespace

const RepoConfig& Config::repo(std::string_view name) const {
  static const RepoConfig none;
  const auto found = std::ranges::find_if(repos, [&](const auto& one) { return glob_matches(one.name, name); });
  return name.empty() || found == repos.end() ? none : *found;
}

Config load_config(const std::string& path) {
  Config config;
  const std::filesystem::path file = path.empty() ? default_config_path : path;
  if (path.empty() && ::access(file.c_str(), R_OK) != 0) return config;
  const auto read_path = [&](const TomlTable& table, std::string_view key, std::string& to) {
    if (table.has(key)) to = file.parent_path() / table.required(key);
  };
  const auto read_paths = [&](const TomlTable& table, std::string_view key, std::vector<std::string>& to) {
    table.read(key, to);
    for (auto& each : to) each = file.parent_path() / each;
  };

  const TomlTable top{read_file(file), file};
  read_path(top, "db", config.db);
  read_path(top, "socket", config.socket);
  top.read("listen", config.listen);
  top.read("public_url", config.public_url);
  if (const auto& url = config.public_url;
      !url.empty() && ((!url.starts_with("http://") && !url.starts_with("https://")) ||
                       url.find_first_of("?# ") != std::string::npos)) {
    top.fail("public_url", "public_url must start with http:// or https://, and have no query");
  }
  read_path(top, "link_key_file", config.link_key_file);
  read_paths(top, "watch", config.watch);
  read_path(top, "jenkins_home", config.jenkins_home);
  read_between(top, "jenkins_days", config.jenkins_days, 1, 3650);
  top.read("trusted_users", config.trusted_users);
  top.read("readers", config.readers);
  read_between(top, "job_mib_per_day", config.job_mib_per_day, 1, INT32_MAX);
  top.read("open_repos", config.open_repos);
  config.open_repos_given = top.has("open_repos");
  top.read("host_names", config.host_names);
  for (const auto& table : top.tables("token")) config.tokens.push_back(read_token(table, file.parent_path()));
  read_paths(top, "patterns", config.patterns);
  top.read("builtin_patterns", config.builtin_patterns);
  for (const auto& table : top.tables("repo")) {
    auto& repo = config.repos.emplace_back(RepoConfig{.name = table.required("name")});
    read_paths(table, "patterns", repo.patterns);
    table.read("required_jobs", repo.required_jobs);
    table.read("summary_jobs", repo.summary_jobs);
    table.read("accept_likely_excuses", repo.accept_likely_excuses);
    read_between(table, "quarantine_after", repo.quarantine_after, 0, 1000);
    table.read("trunks", repo.trunks);
    if (table.has("trunks") && repo.trunks.empty()) {
      table.fail("trunks", "trunks is empty; leave it out to take the default branch");
    }
    table.read("jenkins_jobs", repo.jenkins_jobs);
    table.read("readers", repo.readers);
    read_path(table, "clone", repo.clone);
    read_between(table, "fetch_seconds", repo.fetch_seconds, 0, 86400);
    if (table.has("forge")) table.read("forge", repo.forge.emplace());
    for (const auto* key : {"jenkins_jobs", "clone"}) {
      if (table.has(key) && has(repo.name, "*")) table.fail(key, fmt::format("{} needs a name with no *", key));
    }
    table.refuse_other_keys();
  }
  for (const auto& table : top.tables("judge")) read_judge(table, config.judge);
  for (const auto& table : top.tables("fleet")) read_fleet(table, config.fleet);
  for (const auto& table : top.tables("retention")) read_retention(table, config.retention);
  for (const auto& table : top.tables("family")) config.judge.families.push_back(read_family(table));
  if (const auto parts = split(config.public_url, ":/"); parts.size() > 1) config.host_names.emplace_back(parts[1]);
  top.refuse_other_keys();
  return config;
}

}  // namespace redcause
