// The records of flakes, for readers. Judging reads `FlakeHistory`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.hpp"
#include "verdict/flake_failure.hpp"

namespace redcause {

struct FlakeTotals {
  Hash flake = 0;
  std::int64_t runs = 0, recovered = 0;
  Time seconds = 0;
};

struct CostlyFailure {
  Time time = 0;
  FlakeCost cost = FlakeCost::none;
  Time seconds = 0;
  std::int64_t pr = 0;
};

struct LatestFlakeFailure {
  RunKey run = 0;
  std::string run_id;
  Time time = 0;
  Hash identity = 0;
  std::string subject, file;
  bool is_test = false;
};

/// Of each flake that has cost anything since then, in the order of their keys.
std::vector<FlakeTotals> flake_totals(Database& db, std::string_view repo, Time since);
std::vector<CostlyFailure> costly_failures(Database& db, Hash flake, Time since);
/// The latest that cost anything, or else the latest. Nothing if the flake is not this repository's.
std::optional<LatestFlakeFailure> latest_flake_failure(Database& db, std::string_view repo, Hash flake);
Time first_flake_failure(Database& db, Hash flake);
/// A few tests with a record whose names hold this text, whatever its case.
std::vector<std::string> flaky_tests_like(Database& db, std::string_view repo, std::string_view text);

/// The commit or base of a family's green run that started so many passes before that time, or 0.
Position position_passes_before(Database& db, Hash family, Time time, std::int64_t passes);

}  // namespace redcause
