#pragma once

#include "verdict/failure_lookup.hpp"

namespace redcause {

/// What the same job's other runs on the same head say of one failure.
struct Attempts {
  std::vector<std::string> failed;  ///< With this failure; this run is among them.
  std::size_t failed_before = 0;
  std::string passed;                          ///< A retry on the same base.
  bool trunk_may_have_moved = false;           ///< That pass came first, and no base is named.
  const RunFacts* passed_elsewhere = nullptr;  ///< On another base.
};

Attempts attempts_of(RunContext& context, const FailureLookup& lookup, const Failure& failure, bool close);

/// Whether this sort of failure can come and go with no change to the code.
bool may_be_chance(const Failure& failure);

}  // namespace redcause
