// What is slow on trunk, from a sample of its green runs.
#pragma once

#include <boost/json/array.hpp>

#include "base/time.hpp"
#include "model/timing.hpp"
#include "store/database.hpp"

namespace redcause {

struct SlowQuery {
  std::string repo;
  std::string job;  ///< May hold `*`; empty for all.
  Level level = Level::test;
  Time span = 0;  ///< How far back from the latest green run.
  Millis least = 0;
  std::int64_t first = 0;
  std::int64_t limit = 0;
};

/// The slowest first, each name once, in the job where it takes longest.
boost::json::array slowest_json(Database& db, const SlowQuery& query);

/// What the job's last green trunk runs usually take. Throws NotFound if they have no durations.
Timing trunk_timing(Database& db, const std::string& repo, const std::string& job);

}  // namespace redcause
