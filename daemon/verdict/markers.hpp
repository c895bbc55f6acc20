// A job prints its own markers, so a PR could fake those that call a failure harmless. This checks such claims.
#pragma once

#include "model/scan.hpp"
#include "model/set_aside.hpp"
#include "verdict/run_context.hpp"

namespace redcause {

/// Whether it is of a kind that matters, and a marker set it aside or put it in a step that did not fail.
bool was_called_harmless(const Candidate& candidate, const Scan& scan);

/// Looks for a failure that the log calls harmless, though it may be related to the change and no other run has had it.
/// Returns a clause that says so, or an empty string.
std::string doubt_markers(RunContext& context, const Scan& scan, const Verdict& verdict);

}  // namespace redcause
