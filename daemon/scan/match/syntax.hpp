// The shape of a regex, for the shortcuts that spare RE2 most of its work. RE2 does not expose its own tree.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "scan/match/byte_set.hpp"

namespace redcause {

/// What `\w` matches.
constexpr ByteSet regex_word_bytes = ByteSet{'0', '9'} | ByteSet{'a', 'z'}.in_both_cases() | ByteSet{'_'};

struct Syntax {
  enum class Is : std::uint8_t {
    byte,      ///< One of `bytes`.
    start,     ///< The start of the text.
    end,       ///< Its end.
    boundary,  ///< The edge of a word.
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

/// Whether every match touches that edge of the text, which is `start` or `end`.
bool is_anchored(const Syntax& node, Syntax::Is edge);

/// How many bytes a match has at most, or else `npos`.
std::size_t longest_match(const Syntax& node);

/// The alternatives of a regex, in two choices. Either may have no parts.
struct Alternatives {
  Syntax anchored{.is = Syntax::Is::choice};  ///< To the start of the text.
  Syntax floating{.is = Syntax::Is::choice};
};
Alternatives split_by_anchor(Syntax regex);

}  // namespace redcause
