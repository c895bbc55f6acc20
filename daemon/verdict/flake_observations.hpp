// What a run adds to the records of flakes.
#pragma once

#include "verdict/failure_context.hpp"
#include "verdict/judge.hpp"

namespace redcause {

void add_flake_failure(FailureContext& failure, Course course, Judgement& to);
/// For a test that passed on a rerun inside the log.
void add_recovered_flake(RunContext& context, const Failure& failure, Judgement& to);
/// Call last. Leaves one observation for each flake, in the order of their keys, and none that says nothing.
void finish_flake_failures(RunContext& context, bool in_history, Judgement& judgement);

}  // namespace redcause
