#include "adapters/forge/config.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "adapters/forge/net/crypto.hpp"
#include "adapters/forge/net/fields.hpp"
#include "base/cli/credentials.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "base/http/client.hpp"
#include "base/http/url.hpp"
#include "base/secrets.hpp"
#include "base/toml_table.hpp"

namespace redcause::bot {
namespace {

namespace fs = std::filesystem;

void read_span(const TomlTable& table, std::string_view key, Time& to, Time unit, int least, int most) {
  auto count = static_cast<int>(to / unit);
  read_between(table, key, count, least, most);
  to = count * unit;
}

void check_url(const TomlTable& table, std::string_view key, std::string& url) {
  if (!is_private_channel(url))
    table.fail(key, fmt::format("{} must give an https URL, or an http one on loopback", key));
  if (has(url, "@") && !key.ends_with("_file"))
    table.fail(key, fmt::format("{} must not hold a user or a password", key));
  while (url.ends_with('/') && !key.ends_with("_file")) url.pop_back();
}

class Reader {
public:
  explicit Reader(const fs::path& file) : m_folder{file.parent_path()} {}

  Config read(const TomlTable& top) {
    Config config;
    top.read("daemon", config.daemon);
    if (has(config.daemon, "://")) {
      check_url(top, "daemon", config.daemon);
    } else {
      config.daemon = m_folder / config.daemon;
    }
    config.daemon_token = word(top, "daemon_token_file");
    top.read("state", config.state);
    config.state = m_folder / config.state;
    top.read("listen", config.listen);
    read_span(top, "poll_seconds", config.poll, 1, 1, day);
    read_span(top, "backfill_days", config.backfill, day, 0, 90);
    read_span(top, "fresh_minutes", config.fresh, minute, 0, week / minute);
    read_span(top, "timeout_seconds", config.timeout, 1, 1, 600);
    for_each_enumerator<ForgeKind>([&](ForgeKind kind, std::string_view name) {
      for (const auto& table : top.tables(name)) config.forges.push_back(read_forge(table, kind));
    });
    top.refuse_other_keys();
    if (config.forges.empty()) top.fail("", "there is no [github], [gitlab] or [gitea] table");
    if (!config.listen.empty() &&
        std::ranges::count(config.forges, "", &ForgeConfig::webhook_secret) == std::ssize(config.forges)) {
      top.fail("listen", "listen needs a forge with a webhook_secret_file");
    }
    return config;
  }

private:
  ForgeConfig read_forge(const TomlTable& table, ForgeKind kind) {
    const bool github = kind == ForgeKind::github;
    ForgeConfig forge{.kind = kind, .url = github ? "https://api.github.com" : "https://gitlab.com/api/v4"};
    if (kind == ForgeKind::gitea) {
      forge.url = table.required("url");
      forge.requests_per_hour = 100'000;  // Gitea has no limit of its own.
    }
    table.read("url", forge.url);
    check_url(table, "url", forge.url);
    if (kind == ForgeKind::gitea && !forge.url.ends_with("/api/v1")) forge.url += "/api/v1";
    forge.token = word(table, "token_file");
    if (github && table.has("app_id")) {
      int id = 0;
      read_between(table, "app_id", id, 1, INT32_MAX);
      forge.app_id = std::to_string(id);
    }
    if (github) forge.app_key = secret(table, "app_key_file");
    forge.webhook_secret = secret(table, "webhook_secret_file");
    read_between(table, "requests_per_hour", forge.requests_per_hour, 10, 1'000'000);
    for (const auto& repo : table.tables("repo")) forge.repos.push_back(read_repo(repo));
    table.refuse_other_keys();

    if (forge.token.empty() == forge.app_id.empty() || forge.app_id.empty() != forge.app_key.empty()) {
      table.fail("", github ? "give either token_file, or app_id and app_key_file" : "token_file is missing");
    }
    try {
      if (!forge.app_key.empty()) signed_token("{}", forge.app_key);
    } catch (const InputError& error) {
      table.fail("app_key_file", fmt::format("app_key_file: {}", error.what()));
    }
    if (forge.repos.empty()) table.fail("", fmt::format("there is no [[{}.repo]] table", name_of(kind)));
    return forge;
  }

  RepoConfig read_repo(const TomlTable& table) {
    RepoConfig repo{.name = table.required("name")};
    if (!is_repo_name(repo.name)) {
      table.fail("name", "name must be one repository's path, such as acme/app");
    }
    if (!m_names.insert(lower(repo.name)).second) table.fail("name", repo.name + " is listed twice");
    table.read("trunks", repo.trunks);
    table.read("trunk_events", repo.trunk_events);
    table.read("ignore_jobs", repo.ignore_jobs);
    table.read("comment", repo.comment);
    table.read("quiet_authors", repo.quiet_authors);
    table.read("status", repo.status);
    table.read("authors_may_excuse", repo.authors_may_excuse);
    read_between(table, "reruns_per_head", repo.reruns_per_head, 0, 1000);
    read_between(table, "reruns_per_day", repo.reruns_per_day, 0, 1'000'000);
    repo.chat_url = word(table, "chat_webhook_file");
    if (!repo.chat_url.empty()) check_url(table, "chat_webhook_file", repo.chat_url);
    table.read("tell_suspects", repo.tell_suspects);
    table.read("tickets", repo.tickets);
    read_between(table, "tickets_per_day", repo.tickets_per_day, 1, 100);
    read_span(table, "ticket_after_hours", repo.ticket_after, hour, 0, 720);
    read_between(table, "ticket_after_runs", repo.ticket_after_runs, 1, 1'000'000);
    table.refuse_other_keys();
    return repo;
  }

  [[nodiscard]] std::string secret(const TomlTable& table, std::string_view key) const {
    if (!table.has(key)) return {};
    const auto name = table.required(key);
    std::string text;
    try {
      text = trim(without_bom(read_file(secret_path(m_folder, name), 65536)));
    } catch (const InputError& error) {
      // The name may be the secret itself, put there by mistake.
      const std::string_view message = error.what();
      table.fail(key, fmt::format("cannot read the file that {} names{}", key, message.substr(message.rfind(':'))));
    }
    if (text.empty()) table.fail(key, fmt::format("the file that {} names is empty", key));
    keep_secret(text);
    return text;
  }

  /// A secret that goes into a header or a URL.
  [[nodiscard]] std::string word(const TomlTable& table, std::string_view key) const {
    auto text = secret(table, key);
    if (std::ranges::any_of(text, [](char c) { return c <= ' ' || c > '~'; })) {
      table.fail(key, fmt::format("the file that {} names must hold one word of ASCII", key));
    }
    return text;
  }

  fs::path m_folder;
  std::set<std::string> m_names;
};

}  // namespace

bool is_repo_name(std::string_view name) {
  const auto is_plain = [](char c) { return is_alnum(c) || has("/._-+", {&c, 1}); };
  return split(name, "/").size() >= 2 && std::ranges::all_of(name, is_plain);
}

Config load_config(const std::string& path) {
  return Reader{path}.read({read_file(path), path});
}

}  // namespace redcause::bot
