// Objects of GitHub's API. Gitea's have the same form.
#pragma once

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot::github_json {

std::vector<TrunkCommit> commits_from(const json::array& commits);
/// The owner of the repository `head`, unless that is `own`. One that was deleted is called "deleted".
std::string fork_of(const json::value& head, const json::value& own);
Pull pull_from(const json::value& pull);
/// Reads a list of PRs that has the latest changed first.
std::vector<Pull> pulls_since(Rest& api, const std::string& path, Time time);
Diff diff_from(const json::array& files);
std::vector<Comment> comments_from(const json::array& comments);

/// Of a job, a check run or a workflow run.
std::optional<Conclusion> conclusion_of(const json::value& check);
/// What a job and a check run have in common.
Run run_from(const json::value& check);
/// A commit status, whose state is at `state_path`.
Run run_from_status(const json::value& status, std::string_view state_path);

/// Tests the right to write with an empty POST. Both forges check the right first, so 404 or 422 means that we have it.
void probe_write(Rest& api, const std::string& path);

}  // namespace redcause::bot::github_json
