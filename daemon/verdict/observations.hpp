// What a run's failures tell other runs.
#pragma once

#include "verdict/failure_context.hpp"
#include "verdict/judge.hpp"

namespace redcause {

/// Adds the failure's occurrence, its place in a window, and how it turned out if it was new.
void add_observations(FailureContext& failure, Judgement& to);
/// Adds the tests that passed on a rerun inside the log.
void add_recovered(RunContext& context, const Scan& scan, Judgement& to);

}  // namespace redcause
