#pragma once

#include "base/program.hpp"

namespace redcause {

/// Whether it is a full commit id, and so safe to give to git.
bool is_commit_id(std::string_view text);

/// Asks the `git` program about a repository. Where git has no answer, ours is empty.
class Git {
public:
  /// With no folder, the repository that the current folder is in.
  explicit Git(const std::string& folder = {}, std::stop_token stop = {});

  [[nodiscard]] ProgramResult run(std::vector<std::string> words, std::string_view input = {}) const;
  /// The first line that a command prints.
  [[nodiscard]] std::string line(std::vector<std::string> words, std::string_view input = {}) const;

  /// Also where a shallow clone lacks them.
  [[nodiscard]] std::vector<std::string> parents(const std::string& sha) const;
  /// The branch that the remote's HEAD names.
  [[nodiscard]] std::string default_branch() const;

private:
  std::vector<std::string> m_prefix{"git"};
  std::stop_token m_stop;
};

}  // namespace redcause
