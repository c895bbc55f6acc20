// Turns what git knows into commits and changes.
#pragma once

#include "base/git.hpp"
#include "model/event.hpp"

namespace redcause {

/// "acme/app" for any kind of clone URL.
std::string repo_in_url(std::string_view url);
/// Sets the PR that a commit landed and the commit that it reverts, as forges and git word them.
void read_message(std::string_view message, Commit& commit);

/// Up to `limit` first parents from `tip` back, leaving out those that `known` has. Each is a copy of `blank`.
std::vector<Commit> first_parents(const Git& git, const Commit& blank, const std::string& tip, const std::string& known,
                                  int limit);
/// Sets the paths and the patch id of the change from `base` to `tip`.
void describe_change(const Git& git, Change& change, const std::string& base, const std::string& tip);
/// When a commit was made, but never later than now; 0 if it is not here.
Time commit_time(const Git& git, const std::string& sha);

}  // namespace redcause
