// The shape of a regex, for the shortcuts that spare RE2 most of its work. RE2 does not expose its own tree.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "scan/match/byte_set.hpp"

namespace redcause {

struct Syntax {
  enum class Is : std::uint8_t {
    byte,      ///< One of `bytes`.
    start,     ///< The start of the text.
    end,       ///< Its end.
    boundary,  ///< The edge of a word.
    no_boundary,
    group,     ///< The only part, captured as `number`.
    sequence,  ///< All of `parts`, which may be none.
    choice,    ///< One of `parts`.
    repeat,    ///< The only part, from `least` to `most` times.
  };
  static constexpr int unlimited = -1;

  Is is = Is::sequence;
  ByteSet bytes;
  std::vector<Syntax> parts;
  int least = 0;
  int most = unlimited;
  bool greedy = true;
  int number = 0;
};

struct ParsedRegex {
  Syntax tree;
  /// If not, the regex has unusual syntax: the tree matches more than it does, and the groups are not known.
  bool exact = true;
  int group_count = 0;
  std::map<std::string, int> names;
};

/// Reads a valid regex as RE2 does in Latin-1 mode.
ParsedRegex parse_regex(std::string_view regex);

/// Whether every match starts at the start of the text.
bool is_anchored(const Syntax& node);

}  // namespace redcause
