#include "adapters/link/config.hpp"

#include <boost/url/parse.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "base/cli/credentials.hpp"
#include "base/file.hpp"
#include "base/toml_table.hpp"

namespace redcause::nats {
namespace {

namespace fs = std::filesystem;

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

void read_servers(const TomlTable& table, Config& config) {
  table.read("servers", config.servers);
  if (config.servers.empty()) table.fail("servers", R"(servers is missing; give a list such as ["tls://HOST:4222"])");
  bool all_local = true;
  bool any_secure = false;
  for (auto& server : config.servers) {
    const auto url = boost::urls::parse_uri(server);
    const auto scheme = url ? lower(url->scheme()) : "";
    if ((scheme != "nats" && scheme != "tls") || url->host().empty() || url->has_userinfo()) {
      table.fail("servers", "each server is nats://HOST:PORT or tls://HOST:PORT, with no user or password");
    }
    all_local = all_local && (equal_caseless(url->host(), "localhost") || url->host_ipv4_address().is_loopback() ||
                              url->host_ipv6_address().is_loopback());
    any_secure = any_secure || scheme == "tls";
    server = scheme + "://" + std::string{url->encoded_host_and_port()};
  }
  config.tls = !all_local || any_secure || table.has("ca_file") || table.has("cert_file");
  table.read("tls", config.tls);
  config.replicas = config.servers.size() >= 3 ? 3 : 1;
}

void read_login(const TomlTable& table, const fs::path& folder, Config& config) {
  const auto path_of = [&](std::string_view key) {
    if (!table.has(key)) return std::string{};
    const auto path = secret_path(folder, table.required(key));
    if (::access(path.c_str(), R_OK) != 0) table.fail(key, with_errno("cannot read " + path.native()));
    return path.native();
  };
  config.ca_file = path_of("ca_file");
  config.cert_file = path_of("cert_file");
  config.key_file = path_of("key_file");
  config.credentials_file = path_of("credentials_file");
  table.read("user", config.user);
  if (const auto file = path_of("password_file"); !file.empty()) config.password = read_secret(file);
  if (config.cert_file.empty() != config.key_file.empty())
    table.fail("cert_file", "cert_file and key_file go together");
  if (config.user.empty() != config.password.empty()) table.fail("user", "user and a password_file go together");
}

void read_hub(const TomlTable& table, Config& config) {
  if (table.has("repos")) config.repos.clear();
  table.read("repos", config.repos);
  if (config.repos.empty()) table.fail("repos", "repos is empty; leave it out to take every repository");
  auto seconds = static_cast<int>(config.lease / std::chrono::seconds{1});
  read_between(table, "lease_seconds", seconds, 2, 3600);
  config.lease = std::chrono::seconds{seconds};
  read_between(table, "replicas", config.replicas, 1, 5);
  for (const auto& [name, limits] : {std::pair{"facts", &config.facts}, std::pair{"logs", &config.logs}}) {
    read_between(table, fmt::format("{}_days", name), limits->days, 1, 3650);
    read_between(table, fmt::format("{}_mib", name), limits->mib, 1, 1 << 30);
  }
  table.refuse_other_keys();
}

}  // namespace

Config load_config(const std::string& path) {
  const auto folder = fs::path{path}.parent_path();
  const TomlTable top{read_file(path), path};
  Config config{.name = host_name()};
  top.read("daemon", config.daemon);
  config.daemon = folder / config.daemon;
  top.read("name", config.name);
  config.name = printable(config.name, 100);
  if (top.has("right")) top.read("right", config.right.emplace());
  read_servers(top, config);
  read_login(top, folder, config);
  for (const auto& table : top.tables("hub")) read_hub(table, config);
  top.refuse_other_keys();
  return config;
}

}  // namespace redcause::nats
