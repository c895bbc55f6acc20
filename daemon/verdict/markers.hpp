// A job prints its own log, markers included, so the log's word that a failure was harmless is only the job's word.
#pragma once

#include "model/scan.hpp"
#include "model/set_aside.hpp"
#include "verdict/run_context.hpp"

namespace redcause {

/// Whether it is of a kind that matters, and a marker set it aside or put it in a step that did not fail.
bool is_waved_away(const Candidate& candidate, const Scan& scan);

/// Says why not to believe it, if the log waves away a failure that is close to the change and that nobody else has
/// had. Otherwise it is empty.
std::string doubt_markers(RunContext& context, const Scan& scan, const Verdict& verdict);

}  // namespace redcause
