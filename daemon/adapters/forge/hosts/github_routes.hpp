#pragma once

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot {

/// The routes that GitHub and Gitea have in common.
class GitHubRoutes : public Forge {
public:
  Project project() override;
  Pull pull(std::int64_t number) override;
  std::optional<Reply> log(const Job& job, std::size_t max_bytes) override;
  std::int64_t post_comment(std::int64_t pr, const std::string& body) override;
  void edit_comment(std::int64_t pr, std::int64_t id, const std::string& body) override;
  void delete_comment(std::int64_t pr, std::int64_t id) override;
  std::optional<std::string> file_text(const std::string& path, const std::string& sha) override;
  std::vector<Issue> issues_by(const std::string& login) override;
  std::int64_t open_issue(const std::string& title, const std::string& body) override;
  void edit_issue(std::int64_t number, const std::string& body, std::optional<bool> open) override;

protected:
  /// Throws unless issues are turned on and may be written.
  void probe_issues();

private:
  /// With the repository as its root.
  virtual Rest& api() = 0;
};

}  // namespace redcause::bot
