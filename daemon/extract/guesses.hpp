// For failures that no pattern knows.
#pragma once

#include <set>

#include "extract/steps.hpp"
#include "extract/trace.hpp"

namespace redcause {

/// The hash by which a green log's line cancels a guess.
Hash line_hash(const Line& line);

/// Whether the step's last lines could change what its candidates say, if none of those is noise.
bool needs_guesses(const std::vector<Candidate>& candidates, const Steps::Tail& tail);

/// A failed step's last lines, each weighed for signs of failure. Lines in `markers` say nothing themselves.
Ending ending_with_guesses(const Steps::Tail& tail, Matcher& matcher, const std::set<LineNumber>& markers,
                           bool with_fallbacks, const Trace& trace);

}  // namespace redcause
