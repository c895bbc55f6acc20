// The shape of a regex, for the shortcuts that spare RE2 most of its work. RE2 does not expose its own tree.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "scan/match/byte_set.hpp"

namespace redcause {

struct Syntax {
  enum class Is : std::uint8_t {
    byte,      ///< One of `bytes`.
    start,     ///< The start of the text.
    end,       ///< Its end.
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
};

/// Reads a valid regex as RE2 does in Latin-1 mode. Where the syntax is unusual, the tree matches more than the regex.
Syntax parse_regex(std::string_view regex);

/// Whether every match starts at the start of the text.
bool is_anchored(const Syntax& node);
bool may_be_empty(const Syntax& node);
/// The bytes that a match can start with, unless it is empty.
ByteSet first_bytes(const Syntax& node);

}  // namespace redcause
