// For failures that no pattern knows.
#pragma once

#include <deque>
#include <limits>

#include "scan/extract/steps.hpp"
#include "scan/extract/trace.hpp"

namespace redcause {

/// The numbers of lines that say nothing themselves, in order.
using Markers = std::deque<LineNumber>;

/// The hash by which a green log's line cancels a guess.
Hash line_hash(const Line& line);

/// How much of a step's end to examine. Each line meets many regexes, so the less the better.
struct TailScope {
  static constexpr int any = std::numeric_limits<int>::min();
  static constexpr int none = std::numeric_limits<int>::max();

  LineNumber after = 0;      ///< Earlier lines are only kept.
  int least_priority = any;  ///< Of the fallbacks to try.
  bool best_only = false;    ///< A fallback that matches rules out lower priorities on earlier lines.
  bool no_echoes = false;    ///< Fallbacks skip the lines whose signs add up to less than 0.
};

/// The part of the step that could change what its candidates say, if nothing turns out to be noise.
TailScope scope_beyond(const std::vector<Candidate>& candidates, const Steps::Tail& tail);

/// A failed step's last lines, weighed for signs and shapes of failure.
Ending ending_with_guesses(const Steps::Tail& tail, Matcher& matcher, const Markers& markers, TailScope scope,
                           const Trace& trace);

}  // namespace redcause
