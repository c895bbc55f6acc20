// What the files that read one pipeline share.
#pragma once

#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {

/// A pipeline that is being read, once its subject is known.
struct Reading {
  Repo& repo;
  std::string id;
  Focus* focus = nullptr;
  PipelineRecord record;
  std::optional<HeadRecord> head;  ///< Nothing on trunk.
  PullRecord pull;
  Time log_retry_in = 0;  ///< Set if a log is still awaited.

  [[nodiscard]] const Subject& subject() const { return record.subject.value(); }
  JobRecord& record_of(const Job& job);
  /// The run as the daemon is to have it.
  [[nodiscard]] Run event_for(Run run, const JobRecord& job) const;
  /// The base, for a PR that was built on `sha`.
  [[nodiscard]] std::string base_from(const std::string& sha) const;
};

// attempts.cpp

/// Renames a job whose name another workflow has on this head, so that one's pass is no retry of the other's failure.
void set_namesake_apart(Reading& reading, Run& run);
/// Whether another pipeline on the same head makes the job of no account.
bool is_replaced(Reading& reading, const Job& job);
/// Numbers a job's attempt among those of all the head's pipelines, when it is first seen.
void number_attempt(Reading& reading, const Run& run, JobRecord& record);

// logs.cpp

/// Sends the logs of failed jobs, and a sample of the others. A failure whose log is about to come is left unfinished.
void send_logs(Reading& reading, std::vector<Job>& jobs);
/// A PR's pass is evidence about its base too, and only the start of a log names that.
void find_base_in_log(Reading& reading, const std::vector<Job>& jobs);

}  // namespace redcause::bot
