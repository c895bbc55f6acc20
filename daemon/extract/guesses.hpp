// For failures that no pattern knows.
#pragma once

#include <set>

#include "extract/steps.hpp"
#include "extract/trace.hpp"

namespace redcause {

/// The hash by which a green log's line cancels a guess.
Hash line_hash(const Line& line);

/// The line up to which the step's text cannot change what its candidates say, if none of those is noise.
LineNumber explained_until(const std::vector<Candidate>& candidates, const Steps::Tail& tail);

/// A failed step's last lines. Those after `explained` are weighed for signs of failure, unless they are in `markers`.
Ending ending_with_guesses(const Steps::Tail& tail, Matcher& matcher, const std::set<LineNumber>& markers,
                           LineNumber explained, bool with_fallbacks, const Trace& trace);

}  // namespace redcause
