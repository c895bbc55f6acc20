#pragma once

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot {

/// Finds out what a run of GitHub Actions tests. A run does not say which PR started it.
class GitHubSubjects {
public:
  GitHubSubjects(Rest& api, std::string owner) : m_api{api}, m_owner{std::move(owner)} {}

  Subject of(const Pipeline& pipeline);

private:
  std::vector<std::int64_t> candidates(const Pipeline& pipeline, const std::string& branch);
  std::int64_t pull_in_logs(const Pipeline& pipeline, const std::vector<std::int64_t>& candidates);

  Rest& m_api;
  std::string m_owner;
  /// The PRs of the branch that was last asked about, since a push starts many runs.
  std::string m_branch;
  Time m_asked_at = 0;
  json::array m_pulls;
};

}  // namespace redcause::bot
