// The jobs of GitHub Actions, as runs.
#pragma once

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot::github_jobs {

/// The jobs that really ran, out of the list of all a workflow run's attempts, and a placeholder for the rest.
std::vector<Job> jobs_from(json::array listed, const std::string& workflow, const Pipeline& pipeline);

}  // namespace redcause::bot::github_jobs
