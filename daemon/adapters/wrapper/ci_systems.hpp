#pragma once

#include "model/event.hpp"

namespace redcause {

/// What a CI system says of the job that is running. Anything may be missing.
struct Job {
  Run run;
  bool id_is_shared = false;    ///< Other jobs of the build get the same id, so the job's name must be added.
  bool name_is_shared = false;  ///< And they may get the same name.
  std::string checked_out;      ///< For a PR, this may be a merge of its head with trunk.
  std::string merge_base;
  std::string target;
  std::string author;
  std::string default_branch;
  Time triggered_at = 0;  ///< When its build was asked for, which is the same for late jobs and reruns.
  std::string warning;
};

/// Nothing if the environment is that of no system that we know.
std::optional<Job> job_in_environment();

}  // namespace redcause
