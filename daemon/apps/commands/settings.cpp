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
  m_is_client = command.name != "serve";
  const std::string variable = m_is_client ? "REDCAUSE_SOCKET, or " : "";
  command.flags.push_back({"--socket", &socket, "The daemon's socket (default: " + variable + Config{}.socket + ")"});
  if (m_is_client) {
    command.flags.push_back(
        {"--server", &socket,
         "The daemon's URL (default: REDCAUSE_SERVER); the token is in REDCAUSE_TOKEN or REDCAUSE_TOKEN_FILE"});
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
  if (auto named = named_daemon(); !named.empty()) result.socket = std::move(named);
  result.patterns.insert(result.patterns.end(), pattern_paths.begin(), pattern_paths.end());
  result.builtin_patterns = result.builtin_patterns && !no_builtin;
  return result;
}

std::string Settings::named_daemon() const {
  if (!socket.empty() || !db.empty() || !m_is_client) return socket;
  const auto server = environment("REDCAUSE_SERVER");
  return server.empty() ? environment("REDCAUSE_SOCKET") : server;
}

std::optional<Client> Settings::client_if_any() const {
  if (db.empty() && named_daemon().empty() && !connect_to_path(config().socket)) return std::nullopt;
  return client();
}

Client Settings::client() const {
  auto chosen = config();
  const bool use_daemon = db.empty() && (!named_daemon().empty() || connect_to_path(chosen.socket) || errno == EACCES);
  auto path = use_daemon ? chosen.socket : "";
  return {std::move(chosen), std::move(path)};
}

}  // namespace redcause
