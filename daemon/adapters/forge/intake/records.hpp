// What is remembered of commits, PRs, their heads and their pipelines.
#pragma once

#include <algorithm>

#include "adapters/forge/repo.hpp"

namespace redcause::bot {

/// A commit of trunk.
struct CommitRecord {
  Commit fact;
  std::int64_t reverted_pr = 0;

  static std::string key(const std::string& sha) { return "commit/" + sha; }
};
BOOST_DESCRIBE_STRUCT(CommitRecord, (), (fact, reverted_pr))

struct PullRecord {
  Pull pull;
  /// The last `change` event, without its files.
  Change announced;
  /// The latest commit that a merge queue made of this head.
  std::string queued_commit;
  Time queued_at = 0;
  Time diff_due = 0;       ///< When to ask again for a diff that the forge did not give.
  Time retargeted_by = 0;  ///< No earlier than the last change of target that we saw.

  static std::string key(std::int64_t pr) { return "pull/" + std::to_string(pr); }
};
BOOST_DESCRIBE_STRUCT(PullRecord, (), (pull, announced, queued_commit, queued_at, diff_due, retargeted_by))

/// A commit that is not trunk's.
struct HeadRecord {
  /// The latest attempt of a job.
  struct Latest {
    std::string job;
    std::string id;
    std::string origin;  ///< Its pipeline, or the forge's id of an outside check.
    std::int64_t attempt = 0;
    Time started_at = 0;
    std::optional<Conclusion> conclusion;
    std::string workflow;   ///< The first that had a job of this name.
    bool for_pull = false;  ///< A PR's or a queue's own pipeline runs it, so that of a side pipeline does not count.
    bool ended_for_pull = false;              ///< And it has ended there without being skipped.
    std::vector<std::string> branch_runs;     ///< The side pipelines' runs that were reported before that.
    std::vector<std::string> side_pipelines;  ///< Those that have the job, reported or not.
    bool restates_jobs = false;               ///< It is a check that only repeats what failed jobs say.
  };

  std::int64_t pr = 0;  ///< The first PR that had this head.
  /// One branch can be proposed to several targets.
  std::vector<std::int64_t> other_prs;
  std::vector<Latest> jobs;
  std::vector<std::string> unread_pipelines;  ///< Those that have changed, and are yet to be read.
  bool shows_success = false;                 ///< The forge had a green status of our name, whoever wrote it.
  Time first_built_at = 0;                    ///< When its first pipeline was made.

  [[nodiscard]] std::vector<std::int64_t> all_pulls() const {
    auto all = other_prs;
    if (pr != 0) all.push_back(pr);
    return all;
  }
  /// Sets each of the other PRs' jobs apart.
  [[nodiscard]] std::string suffix_for(std::int64_t number) const {
    return std::ranges::count(other_prs, number) > 0 ? "-pr" + std::to_string(number) : "";
  }
  Latest& latest(const std::string& job, std::int64_t number) {
    const auto name = job + suffix_for(number);
    const auto found = std::ranges::find(jobs, name, &Latest::job);
    return found != jobs.end() ? *found : jobs.emplace_back(Latest{name});
  }
  /// The pipeline that has a job's latest attempt, or nothing.
  [[nodiscard]] std::string origin_of(const std::string& run) const {
    const auto found = std::ranges::find(jobs, run, &Latest::id);
    return found != jobs.end() ? found->origin : "";
  }
  static std::string key(const std::string& sha) { return "head/" + sha; }
};
BOOST_DESCRIBE_STRUCT(HeadRecord::Latest, (),
                      (job, id, origin, attempt, started_at, conclusion, workflow, for_pull, ended_for_pull,
                       branch_runs, side_pipelines, restates_jobs))
BOOST_DESCRIBE_STRUCT(HeadRecord, (), (pr, other_prs, jobs, unread_pipelines, shows_success, first_built_at))

/// In `Repo::written`: whether our last status on the commit was a success.
inline std::string green_key(const std::string& sha) {
  return "green/" + sha;
}

struct JobRecord {
  std::string id;
  std::string job;  ///< Only while it is running.
  Hash sent = 0;
  std::int64_t attempt = 0;
  std::optional<Conclusion> conclusion;
  bool lost = false;
  bool revived = false;  ///< It was skipped, and then ran after all under the same id.
  std::string base;      ///< If its own log shows another than the pipeline's.
  bool log_settled = false;
  int log_tries = 0;
};
BOOST_DESCRIBE_STRUCT(JobRecord, (), (id, job, sent, attempt, conclusion, lost, revived, base, log_settled, log_tries))

struct PipelineRecord {
  std::optional<std::string> stamp;
  std::optional<Subject> subject;
  std::string unread_on;  ///< The head that lists it as unread.
  std::string workflow;
  std::string base;
  bool base_sought = false;
  std::vector<JobRecord> jobs;

  static std::string key(const std::string& id) { return "pipeline/" + id; }
};
BOOST_DESCRIBE_STRUCT(PipelineRecord, (), (stamp, subject, unread_on, workflow, base, base_sought, jobs))

}  // namespace redcause::bot
