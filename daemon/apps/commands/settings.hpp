// The flags that several commands share. Each overrides the configuration file.
#pragma once

#include "base/cli/command.hpp"
#include "service/api/client.hpp"

namespace redcause {

struct Settings {
  std::string config_file;
  std::string db;
  std::string socket;
  std::vector<std::string> pattern_paths;
  bool no_builtin = false;

  void add_store_flags(Command& command);
  void add_daemon_flags(Command& command);
  void add_pattern_flags(Command& command);

  /// Throws InputError.
  [[nodiscard]] Config config() const;
  /// For `--db`, that store. Otherwise the daemon, if one is named or listens; else the configured store.
  [[nodiscard]] Client client() const;
  /// As `client`, but nothing unless a store or daemon is named, or one listens on this host.
  [[nodiscard]] std::optional<Client> client_if_any() const;
  /// The daemon that a flag names or else, without `--db`, the environment. Empty if there is none.
  [[nodiscard]] std::string named_daemon() const;
  [[nodiscard]] bool names_patterns() const { return no_builtin || !pattern_paths.empty(); }

private:
  void add_config_flag(Command& command);

  bool m_is_client = false;
};

}  // namespace redcause
