// Tells a job that hung from one that ran out of time.
#pragma once

#include <optional>

#include "model/timing.hpp"

namespace redcause {

enum class Stall : std::uint8_t { unknown, hung, out_of_time };
BOOST_DESCRIBE_ENUM(Stall, unknown, hung, out_of_time)

/// What is known of the run apart from its log; 0 where nothing is.
struct RunClock {
  Millis took = 0;
  Millis finished_at = 0;
  Millis on_trunk = 0;       ///< What the job usually takes there.
  Millis test_on_trunk = 0;  ///< And the test that was running.
};

struct Timeout {
  Stall stall = Stall::unknown;
  std::string test, step;  ///< What was running.
  LineNumber line = 0;
  Millis limit = 0;    ///< As the log states it, or else what the run took.
  Millis stalled = 0;  ///< For how long it made no progress, if it hung.
  Millis on_trunk = 0;
  std::string explanation;  ///< As a verdict's, with outside text between backticks.
};

/// Whether the failure is a time limit that ended the job, as opposed to one test of it.
bool stopped_the_job(const Failure& failure);

/// `failure` stopped the job.
Timeout explain_timeout(const Failure& failure, const Timing& timing, const RunClock& clock = {});

}  // namespace redcause
