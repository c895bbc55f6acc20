// A stored run's time, set against trunk's.
#pragma once

#include "views/pull.hpp"
#include "views/timing_json.hpp"

namespace redcause {

/// `failure` is the one that stopped the job.
Timeout timeout_of(Database& db, const StoredRun& stored, const Failure& failure);

struct SlowedTest {
  const StoredRun* run;
  Slowdown slowdown;  ///< If it has no `was`, the test ran on trunk in less than `floor`.
  Millis floor;
};

/// The tests that take far longer on the PR than they ever lately did on trunk: each once, the most time added first.
std::vector<SlowedTest> slowed_tests(Database& db, const Pull& pull);

/// The run's timing with its `timeout`, and its comparison with trunk if that has durations.
boost::json::object run_timing_json(Database& db, const StoredRun& stored, std::size_t limit);

}  // namespace redcause
