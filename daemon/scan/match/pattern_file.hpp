// Reads and validates pattern files, in our format or as PyTorch's `[[rule]]` tables.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "scan/match/pattern.hpp"

namespace redcause {

struct PatternSource {
  std::string name;
  std::string text;
};
BOOST_DESCRIBE_STRUCT(PatternSource, (), (name, text))

/// Patterns and their samples, as written.
struct Library {
  std::vector<Pattern> patterns;
  std::vector<Sample> samples;

  /// Adds a file's patterns, which replace earlier ones with their ids. Throws InputError.
  void add(const PatternSource& source);
};

/// Reads each file, and each `*.toml` below each folder in the order of their names. Throws InputError.
std::vector<PatternSource> read_pattern_sources(const std::vector<std::string>& paths);

}  // namespace redcause
