// Evidence from other PRs and from trunk that a failure is a flake.
#pragma once

#include "verdict/failure_context.hpp"
#include "verdict/weights.hpp"

namespace redcause {

/// Whether this job's record of the failure is that of a flake which has not stopped.
bool is_known_flake(FailureContext& failure);

void weigh_flake_record(FailureContext& failure, Weighing& weighing);

}  // namespace redcause
