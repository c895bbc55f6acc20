// GitHub's jobs and check runs, as runs.
#pragma once

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot::github_jobs {

/// Of a job, a check run or a workflow run.
std::optional<Conclusion> conclusion_of(const json::value& check);
/// What a job and a check run have in common.
Run run_from(const json::value& check);

/// The jobs that really ran, out of the list of all a workflow run's attempts.
std::vector<Job> jobs_from(json::array listed, const std::string& workflow, const std::string& run_id);

}  // namespace redcause::bot::github_jobs
