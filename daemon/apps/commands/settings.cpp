#include "apps/commands/settings.hpp"

#include <algorithm>

#include "base/http/sockets.hpp"
#include "base/program.hpp"

namespace redcause {

void Settings::add_config_flag(Command& command) {
  if (std::ranges::count(command.flags, "--config", &Flag::name) > 0) return;
  command.flags.push_back(
      {"--config", &config_file, "The configuration file (default: " + std::string{default_config_path} + ")"});
}

void Settings::add_store_flags(Command& command) {
  command.flags.push_back({"--db", &db, "The store (default: " + Config{}.db + ")"});
  add_daemon_flags(command);
}

void Settings::add_daemon_flags(Command& command) {
  command.flags.push_back({"--socket", &socket, "The daemon's socket (default: " + Config{}.socket + ")"});
  if (command.name != "serve") {
    command.flags.push_back(
        {"--server", &socket, "The daemon's URL; the token is in REDCAUSE_TOKEN or REDCAUSE_TOKEN_FILE"});
  }
  add_config_flag(command);
}

void Settings::add_pattern_flags(Command& command) {
  command.flags.push_back({"--patterns", &pattern_paths, "A pattern file, or a folder of them; repeatable"});
  command.flags.push_back({"--no-builtin", &no_builtin, "Leave out the built-in patterns"});
  add_config_flag(command);
}

Config Settings::config() const {
  auto result = load_config(config_file);
  if (!db.empty()) result.db = db;
  if (!socket.empty()) result.socket = socket;
  result.patterns.insert(result.patterns.end(), pattern_paths.begin(), pattern_paths.end());
  result.builtin_patterns = result.builtin_patterns && !no_builtin;
  return result;
}

std::string Settings::named_daemon() const {
  for (const auto& named : {socket, environment("REDCAUSE_SERVER"), environment("REDCAUSE_SOCKET")}) {
    if (!named.empty()) return named;
  }
  return {};
}

std::optional<Client> Settings::client_if_any() const {
  if (!db.empty()) return client();
  auto chosen = config();
  auto address = named_daemon();
  if (address.empty() && connect_to_path(chosen.socket)) address = chosen.socket;
  if (address.empty()) return std::nullopt;
  return Client{std::move(chosen), std::move(address)};
}

Client Settings::client() const {
  auto chosen = config();
  const bool use_daemon = db.empty() && (!socket.empty() || connect_to_path(chosen.socket) || errno == EACCES);
  auto path = use_daemon ? chosen.socket : "";
  return {std::move(chosen), std::move(path)};
}

}  // namespace redcause
