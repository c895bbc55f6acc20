// Which tests are in quarantine at a given moment.
#pragma once

#include "verdict/flake_fix.hpp"

namespace redcause {

enum class QuarantineState : std::uint8_t {
  outside,
  released,  ///< Its ruling has not expired, but the test has been fixed since.
  waiting,   ///< Earlier rulings fill every place.
  inside,
};

struct Quarantine {
  QuarantineState state = QuarantineState::outside;
  const Ruling* ruling = nullptr;  ///< Unless it is outside.
};

/// A ruling also covers the runs from before it was made, since those are the failures that prompted it.
Quarantine quarantine_at(History& history, Hash flake, Moment moment, int cap);

struct QuarantinedTest {
  Hash flake = 0;
  Quarantine quarantine;
  bool has_flaked = false;  ///< If not, its name may be mistyped, so it gets only a place that no other test needs.
};

/// The tests that are inside or waiting, in the order of their rulings. It allows for every stored run.
std::vector<QuarantinedTest> quarantined_tests(History& history, Time now, int cap);

}  // namespace redcause
