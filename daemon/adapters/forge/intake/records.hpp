// What is remembered of PRs and their heads.
#pragma once

#include "adapters/forge/repo.hpp"

namespace redcause::bot {

struct PullRecord {
  Pull pull;
  /// The last `change` event, without its files.
  Change announced;
  /// The latest commit that a merge queue made of this head.
  std::string queued_commit;
  Time queued_at = 0;

  static std::string key(std::int64_t pr) { return "pull/" + std::to_string(pr); }
};
BOOST_DESCRIBE_STRUCT(PullRecord, (), (pull, announced, queued_commit, queued_at))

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
    bool for_pull = false;                 ///< A PR's or a queue's pipeline runs it, so a branch's does not count.
    std::vector<std::string> branch_runs;  ///< Those that were reported before that.
  };

  std::int64_t pr = 0;
  std::vector<Latest> jobs;

  Latest& latest(const std::string& job) {
    const auto found = std::ranges::find(jobs, job, &Latest::job);
    return found != jobs.end() ? *found : jobs.emplace_back(Latest{job});
  }
  static std::string key(const std::string& sha) { return "head/" + sha; }
};
BOOST_DESCRIBE_STRUCT(HeadRecord::Latest, (), (job, id, origin, attempt, started_at, conclusion, for_pull, branch_runs))
BOOST_DESCRIBE_STRUCT(HeadRecord, (), (pr, jobs))

}  // namespace redcause::bot
