#pragma once

#include <map>

#include "adapters/jenkins/build.hpp"

namespace redcause::jenkins {

/// An ended build as jobs: the build outside any parallel branch, and then each branch.
struct Flow {
  std::vector<Run> runs;
  Run whole;                                        ///< The build as one job.
  std::map<std::int64_t, std::size_t> run_of_node;  ///< By the ids that `log-index` uses.
};

/// Reads a Pipeline's graph of steps. Without one, the build is one job. Throws InputError.
Flow read_flow(const Folder& home, const Build& build);

}  // namespace redcause::jenkins
