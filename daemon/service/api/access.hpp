#pragma once

#include <optional>

#include <sys/types.h>

#include "service/api/http.hpp"
#include "service/engine/config.hpp"

namespace redcause {

/// Decides who sent a request, and what they may do. Immutable.
class Access {
public:
  /// Reads the tokens' files. `addresses` are those that the daemon listens on. Throws InputError, also if it could be
  /// reached from other hosts and has no tokens.
  Access(Config config, const std::vector<std::string>& addresses);

  /// `user` is the peer of a Unix socket. Throws Unauthorized or Forbidden.
  void identify(Request& request, std::optional<uid_t> user) const;

private:
  void identify_sender(Request& request, std::optional<uid_t> user) const;
  void identify_user(Request& request, uid_t user) const;
  [[nodiscard]] const TokenConfig* token_of(std::string_view secret) const;
  void refuse_other_hosts(const Request& request) const;

  Config m_config;
  std::vector<std::string> m_secrets;  // In the order of the configuration's tokens.
};

/// Reads one of the daemon's own secrets, which must be hard to guess, and is masked in all text from now on.
std::string read_token(const std::string& path);

}  // namespace redcause
