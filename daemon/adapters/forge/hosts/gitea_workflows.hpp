#pragma once

#include <map>

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot {

/// What Gitea's runs do not say of their workflows.
class GiteaWorkflows {
public:
  explicit GiteaWorkflows(Rest& api) : m_api{api} {}

  /// The name in the default branch's file. For a file that only a PR has, the file's own.
  std::string name_of(const std::string& file);

  /// Gitea makes no run of a workflow whose file it cannot parse, and tells nobody. So each workflow for PRs that this
  /// one edits gets a check, which fails if the head's other runs have ended without it.
  std::vector<Check> checks_for(Forge& forge, const Pull& pull, const std::vector<Pipeline>& pipelines);

private:
  const std::vector<std::string>& edited_for_pulls(Forge& forge, const Pull& pull);

  Rest& m_api;
  std::map<std::string, std::string> m_names;
  std::map<std::string, std::vector<std::string>> m_edited;  // By head.
};

}  // namespace redcause::bot
