// The patterns of patterns/, compiled when the program is built.
#pragma once

#include <string>
#include <vector>

#include "scan/match/pattern_file.hpp"
#include "scan/match/pattern_set.hpp"

namespace redcause {

struct PatternChoice {
  std::vector<std::string> paths;
  bool builtin = true;
};

/// Both throw InputError. Only a library has the built-in samples, and it is slower to load.
SharedPatterns load_patterns(const PatternChoice& choice);
Library load_library(const PatternChoice& choice);

}  // namespace redcause
