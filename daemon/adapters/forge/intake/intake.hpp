// Brings facts from the forge to the daemon. Each task reads how things stand now, so none minds being late or
// repeated.
#pragma once

#include "adapters/forge/intake/records.hpp"

namespace redcause::bot {

// poll.cpp

/// Looks for whatever has changed since the last poll, and makes tasks of it.
Outcome poll(Repo& repo);
/// Lists the pipelines of a past period, "FROM UNTIL".
Outcome read_period(Repo& repo, const Task& task);

// trunk.cpp

/// Reports a trunk's commits, back to one that is known. The key is "BRANCH", or "BRANCH SHA" to go on from there.
Outcome read_trunk(Repo& repo, const Task& task);
/// Adds a commit's files, its PR and what it reverts.
Outcome read_commit(Repo& repo, const std::string& sha);
bool has_landed(Repo& repo, std::int64_t pr);
/// The last commit of `trunk` that `sha` contains, or nothing.
std::string trunk_base(Repo& repo, const std::string& trunk, const std::string& sha);

// pulls.cpp

void notice(Repo& repo, const Pull& pull);
/// Brings the daemon's idea of the PR up to date. With `refresh`, or if it is new, the forge is asked first.
PullRecord announce(Repo& repo, std::int64_t pr, bool refresh);
/// The same, for a head that the PR had at some time.
PullRecord announce_head(Repo& repo, std::int64_t pr, const std::string& head, Time time);
Outcome read_pull(Repo& repo, const Task& task);
/// The trunk that a PR is bound for, through any stack.
std::string trunk_of(Repo& repo, PullRecord record);
/// Reports a head's outside checks, and looks for its pipelines. True if each of those is read and has ended.
bool survey_head(Repo& repo, const Pull& pull);
Outcome read_checks(Repo& repo, std::int64_t pr);

// pipelines.cpp

/// Makes a task of each that has changed since it was read. True if those that test `commit` are read and have ended.
bool notice(Repo& repo, std::vector<Pipeline> pipelines, const std::string& commit = {});
Outcome read_pipeline(Repo& repo, const Task& task);

}  // namespace redcause::bot
