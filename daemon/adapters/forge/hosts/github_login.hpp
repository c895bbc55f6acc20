#pragma once

#include "adapters/forge/config.hpp"
#include "adapters/forge/net/rest.hpp"

namespace redcause::bot {

/// A fixed token, or an App's tokens for one repository, which last an hour each.
class GitHubLogin {
public:
  GitHubLogin(Connection& connection, const ForgeConfig& config, std::string repo);

  Headers headers(bool renew);
  std::string name();

private:
  const ForgeConfig& m_config;
  std::string m_repo;
  Rest m_api;  ///< As the App itself, or with the fixed token.
  std::string m_token;
  Time m_expires_at = 0;
};

}  // namespace redcause::bot
