#pragma once

#include <optional>

#include "model/event.hpp"
#include "source/program.hpp"

namespace redcause {

/// "acme/app" for any kind of clone URL.
std::string repo_in_url(std::string_view url);
/// Whether it is a full commit id, and so safe to give to git.
bool is_commit_id(std::string_view text);
/// Sets the PR that a commit landed and the commit that it reverts, as forges and git word them.
void read_message(std::string_view message, Commit& commit);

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
  /// Up to `limit` first parents from `tip` back, leaving out those that `known` has. Each is a copy of `blank`.
  [[nodiscard]] std::vector<Commit> history(const Commit& blank, const std::string& tip, const std::string& known,
                                            int limit) const;
  /// Sets the paths and the patch id of the change from `base` to `tip`.
  void describe(Change& change, const std::string& base, const std::string& tip) const;
  /// When a commit was made, but never later than now; 0 if it is not here.
  [[nodiscard]] Time time_of(const std::string& sha) const;

private:
  std::vector<std::string> m_prefix{"git"};
  std::stop_token m_stop;
};

}  // namespace redcause
