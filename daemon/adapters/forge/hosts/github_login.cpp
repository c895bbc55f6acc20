#include "adapters/forge/hosts/github_login.hpp"

#include <fmt/core.h>

#include "adapters/forge/net/crypto.hpp"

namespace redcause::bot {
namespace {

Headers with_token(const std::string& token) {
  return {{"Authorization", "Bearer " + token},
          {"Accept", "application/vnd.github+json"},
          {"X-GitHub-Api-Version", "2022-11-28"}};
}

std::string own_token(const ForgeConfig& config) {
  if (config.app_id.empty()) return config.token;
  // Both times leave room for clocks that differ.
  return signed_token(
      fmt::format(R"({{"iat":{},"exp":{},"iss":"{}"}})", now() - minute, now() + 5 * minute, config.app_id),
      config.app_key);
}

}  // namespace

GitHubLogin::GitHubLogin(Connection& connection, const ForgeConfig& config, std::string repo)
    : m_config{config},
      m_repo{std::move(repo)},
      m_api{connection, "", [&config](bool) { return with_token(own_token(config)); }} {}

Headers GitHubLogin::headers(bool renew) {
  if (m_config.app_id.empty()) return with_token(m_config.token);
  if (renew || now() > m_expires_at - 5 * minute) {
    const auto installation = required_at(m_api.get("/repos/" + m_repo + "/installation"), "/id");
    const auto grant = m_api.write("POST", "/app/installations/" + installation + "/access_tokens",
                                   {{"repositories", json::array{after(m_repo, "/")}}});
    m_token = required_at(grant, "/token");
    m_expires_at = time_at(grant, "/expires_at");
  }
  return with_token(m_token);
}

std::string GitHubLogin::name() {
  if (!m_config.app_id.empty()) return required_at(m_api.get("/app"), "/slug") + "[bot]";
  try {
    return required_at(m_api.get("/user"), "/login");
  } catch (const Refused& refusal) {
    if (refusal.status != 403) throw;
    return "github-actions[bot]";  // A workflow's own token belongs to no user.
  }
}

}  // namespace redcause::bot
