#pragma once

#include <string>
#include <vector>

#include "scan/match/matcher.hpp"
#include "scan/match/pattern_file.hpp"

namespace redcause {

/// Runs each sample through the whole scanner. Returns a message, with its place, for each that does not hold.
std::vector<std::string> check_samples(const Library& library);

/// A message for each pattern that makes scanning slow, because it has no literal or only a short one.
std::vector<std::string> slow_patterns(const Library& library);

}  // namespace redcause
