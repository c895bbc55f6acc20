// Each function adds to a weighing what history says of one cause.
#pragma once

#include "verdict/failure_context.hpp"
#include "verdict/weights.hpp"

namespace redcause {

/// What the change touches, and how its other runs went.
void weigh_change(FailureContext& failure, Weighing& weighing);
/// Trunk's results at and around the base, and other PRs' there.
void weigh_trunk(FailureContext& failure, Weighing& weighing);
/// Faults of the infrastructure, and failures that have come to code which once passed.
void weigh_environment(FailureContext& failure, Weighing& weighing);

/// For a failure of the environment: a newer commit that this job has passed on since it began, or nothing.
StateAtCommit newer_passing_base(FailureContext& failure);

/// Such as "1 other change" or "Trunk and 2 other changes", to start a sentence.
std::string named(const Witnesses& witnesses);

}  // namespace redcause
