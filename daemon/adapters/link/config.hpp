// The link's configuration file. docs/fleet.md describes each key.
#pragma once

#include <chrono>

#include "store/fleet/messages.hpp"

namespace redcause::nats {

struct StreamLimits {
  int days = 0;
  int mib = 0;
};

struct Config {
  std::string daemon = "/run/redcause/redcause.sock";
  std::string name;
  std::optional<Trust> right;

  std::vector<std::string> servers;
  bool tls = true;
  std::string ca_file, cert_file, key_file;
  std::string credentials_file;
  std::string user, password;

  // These are for a hub.
  std::vector<std::string> repos{"*"};
  std::chrono::milliseconds lease = std::chrono::seconds{90};
  int replicas = 1;
  StreamLimits facts{.days = 14, .mib = 10'240};
  StreamLimits logs{.days = 3, .mib = 10'240};
};

/// Paths in the file are relative to it. Throws InputError.
Config load_config(const std::string& path);

}  // namespace redcause::nats
