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

  /// Gitea makes no run of a workflow whose file it cannot parse, and tells nobody. These are the files that the PR has
  /// edited or hidden, that should have run for it, and that have not although another run has ended.
  std::vector<std::string> stopped_by(Forge& forge, const Pull& pull, const std::vector<Pipeline>& pipelines);

private:
  std::vector<std::string> files_in(std::string_view folder, const std::string& ref);
  std::vector<std::string> files_at_risk(Forge& forge, const Pull& pull);

  Rest& m_api;
  std::map<std::string, std::string> m_names;
  std::map<std::string, std::vector<std::string>> m_at_risk;  // By head and target.
};

}  // namespace redcause::bot
