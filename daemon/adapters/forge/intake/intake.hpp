// Brings facts from the forge to the daemon. Each task reads how things stand now, so it may be late or repeated.
#pragma once

#include <set>

#include "adapters/forge/intake/records.hpp"

namespace redcause::bot {

// poll.cpp

/// Looks for whatever has changed since the last poll, and makes tasks of it.
Outcome poll(Repo& repo);
/// Lists the pipelines of a past period, "FROM UNTIL".
Outcome read_period(Repo& repo, const Task& task);
/// Makes a task of each that has changed since it was read. True if those that test `commit` are read and have ended.
bool notice(Repo& repo, std::vector<Pipeline> pipelines, const std::string& commit = {});

// trunk.cpp

/// Reports a trunk's commits, back to one that is known. The key is "BRANCH", or "BRANCH SHA" to go on from there.
Outcome read_trunk(Repo& repo, const Task& task);
/// Adds a commit's files, its PR and what it reverts.
Outcome read_commit(Repo& repo, const std::string& sha);
bool has_landed(Repo& repo, std::int64_t pr);
/// The last commit of `trunk` that `sha` contains, or nothing.
std::string trunk_base(Repo& repo, const std::string& trunk, const std::string& sha);

// owners.cpp

/// Each makes a task if CODEOWNERS may have changed: since it was last read, or in this commit.
void notice_owners(Repo& repo);
void notice_owners(Repo& repo, const Commit& commit);
/// Reports the default branch's CODEOWNERS, or that it has none.
Outcome read_owners(Repo& repo);

// pulls.cpp

void notice(Repo& repo, const Pull& pull);
/// Reports the PR to the daemon if it has changed. With `refresh`, or if it is new, the forge is asked first.
PullRecord announce(Repo& repo, std::int64_t pr, bool refresh);
/// The same, for a head that the PR had at some time.
PullRecord announce_head(Repo& repo, std::int64_t pr, const std::string& head, Time time);
Outcome read_pull(Repo& repo, const Task& task);
void publish_open_pulls(Repo& repo);

// checks.cpp

void report_checks(Repo& repo, const Pull& pull, std::vector<Check> checks);
/// Reports a head's outside checks, and looks for its pipelines. True if each of those is read and has ended.
bool read_head(Repo& repo, const Pull& pull);
Outcome read_checks(Repo& repo, std::int64_t pr);
/// When to look again at the head of a PR that may be merged.
Time next_look_at_green(const Repo& repo);
/// A sentence for each workflow or job that has left no result on the head, although it should have.
std::vector<std::string> missing_results(Repo& repo, const Pull& pull);

// pipelines.cpp

/// Limits the reading of trunk and of other PRs to the jobs that have failed on one PR.
struct Focus {
  std::int64_t pr = 0;
  std::set<std::string> jobs;  ///< By family, since tests move between shards.
  std::set<std::string> with_green_log;

  [[nodiscard]] bool has(const std::string& job) const;
  static std::string family(const std::string& job);
};

Outcome read_pipeline(Repo& repo, const std::string& id, Focus* focus = nullptr);
/// Reads a pipeline from a list now, unless it is as it was when it was last read.
void read_at_once(Repo& repo, const Pipeline& pipeline, Focus* focus = nullptr);

// bases.cpp

/// Gives a base to the runs that another CI system reported without one. True if there were any.
/// `jobs` are the PR's, as the daemon has them.
bool supply_bases(Repo& repo, const PullRecord& record, const json::array& jobs);

/// The pipelines of trunk that bear on the failures of one workflow at one base, the most telling first.
struct TrunkEvidence {
  std::vector<Pipeline> needed;  ///< At the base, or else on both sides of it.
  std::vector<Pipeline> useful;  ///< The last green one before the base, and the newest.
  std::vector<Pipeline> other_failures;
};

/// Finds that evidence for each of a PR's failed jobs, unless it has been found before, and passes it to `read`.
void for_each_base(Repo& repo, const PullRecord& record, const json::array& failed_jobs,
                   const std::function<void(const TrunkEvidence&)>& read);

}  // namespace redcause::bot
