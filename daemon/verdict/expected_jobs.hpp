// With no list of required jobs, the gate waits for those that nearly every recent PR has run.
#pragma once

#include <span>

#include "verdict/gate.hpp"

namespace redcause {

/// A PR's newest head, with the runs that a trusted source has reported.
struct TestedHead {
  struct Run {
    std::string job;
    Time started = 0;
    Time time = 0;  ///< Of its end, if it has one.
    std::optional<Conclusion> conclusion;
    bool optional = false;
    bool blamed = false;
  };

  Files files;
  std::vector<Run> runs;
};

struct ExpectedJobs {
  std::vector<std::string> missing;
  Time wait_ends = 0;  ///< By the clock, if any is missing and nothing more is heard.
};

struct GateClock {
  Time newest_commit = 0;  ///< The date of the repository's.
  Time pull_changed = 0;   ///< When the store last heard of the PR.
  Time now = 0;
};

/// The usual jobs that `own` has no run of, and that may still come.
ExpectedJobs expected_jobs(const TestedHead& own, std::span<const TestedHead> recent, const GateClock& clock);

/// Makes the gate wait for them.
void await_expected_jobs(Gate& gate, const ExpectedJobs& expected);

/// The jobs that the PR broke when they last ran, on an earlier head, and that `own` has no run of. A push that does
/// not start a job must not clear its failure. `earlier` has the newest first.
std::vector<std::string> unretested_jobs(const TestedHead& own, std::span<const TestedHead> earlier);

}  // namespace redcause
