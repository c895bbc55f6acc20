#pragma once

#include "verdict/failure_context.hpp"

namespace redcause {

/// Decides a failure that no certain rule does. `known_flakes` counts the run's failures that are excused as such,
/// where they are nearly all of many; otherwise it is 0.
Decision by_weighing(FailureContext& failure, std::size_t known_flakes = 0);

}  // namespace redcause
