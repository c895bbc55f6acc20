// What one run adds to the record of a flake.
#pragma once

#include <string>

#include "verdict/history.hpp"

namespace redcause {

/// What a failure shows of its flake. The values are stored.
enum class FlakeEvidence : std::uint8_t {
  none,           ///< A change or a broken trunk explains it, or nobody trusted reported it.
  may_be_flake,   ///< It starts the count of passes again.
  came_and_went,  ///< It went away with no fix.
};

/// What a failure cost. The values are stored.
enum class FlakeCost : std::uint8_t {
  none,
  recovered,  ///< The test passed on a rerun inside the run.
  run,        ///< It failed the run, and was judged flaky.
};

/// The part that other runs' verdicts may read.
struct FlakeFailure {
  Hash flake = 0;  ///< See `flake_key`.
  Moment moment = 0;
  Time time = 0;
  Time code_time = 0;  ///< Of the trunk commit that it tested, or that is its base. Else the run's own.
  Hash commit = 0;
  Position position = 0;
  Hash family = 0;
  std::int64_t shards = 1;
  Hash test = 0, tool = 0;  ///< As in `FailureKey`; `test` is 0 if it is not a test's.
  FlakeEvidence evidence = FlakeEvidence::none;
  std::int64_t passes_needed = 0;  ///< After this failure, to call the flake fixed.
  Time fixed_before = 0;           ///< When enough passes had followed the failure before it, or 0.

  bool operator==(const FlakeFailure&) const = default;
};

struct FlakeObservation {
  FlakeFailure failure;
  Hash identity = 0;
  std::string subject, file;
  FlakeCost cost = FlakeCost::none;
  std::vector<Hash> ruled_as;  ///< The signatures by which `flake` rulings name this test's failure.
};

}  // namespace redcause
