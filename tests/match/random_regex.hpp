#pragma once

#include "match/dice.hpp"

namespace redcause::test {

/// Mostly common syntax, with some of RE2's oddities. It may be invalid.
// NOLINTNEXTLINE(misc-no-recursion)
inline std::string random_regex(Dice& dice, int depth = 2) {
  using Texts = std::vector<std::string>;
  static const Texts atoms{"a",    "b",      "ab",      "AB",  "ba:",     ":",    " ",    "1",     ".",
                           "\\.",  "\\d",    "\\D",     "\\s", "\\S",     "\\w",  "\\W",  "\\b",   "\\B",
                           "^",    "$",      "\\A",     "\\z", "[ab]",    "[Aa]", "[^a]", "[a-c]", "[]a]",
                           "[a-]", "[\\d-]", "[^\\s:]", "\\]", "[+-\\.]", "\\n",  "()"};
  static const Texts odd_atoms{"\xE9",  "[^\xC9]", "[[:upper:]]", "\\x61", "\\141", "\\pL",  "\\Qa.\\E", "(?i)",
                               "(?-i)", "(?m)",    "(?s)",        "(?U)",  "{",     "a{,2}", "a{01}"};
  static const Texts repeats{"?", "*", "+", "??", "*?", "+?", "{2}", "{0}", "{1,2}", "{0,3}?", "{2,}", "{9}"};
  static const Texts openers{"(", "(", "(?P<name>", "(?:", "(?:", "(?i:", "(?-i:"};
  std::string regex = dice.below(depth == 2 ? 2 : 10) == 0 ? "^" : "";
  for (auto count = 1 + dice.below(3); count > 0; --count) {
    if (depth > 0 && dice.below(3) == 0) {
      regex += dice.pick(openers);
      regex += random_regex(dice, depth - 1) + ")";
    } else {
      regex += dice.pick(dice.below(12) == 0 ? odd_atoms : atoms);
    }
    if (dice.below(2) == 0) regex += dice.pick(repeats);
  }
  return depth > 0 && dice.below(4) == 0 ? regex + "|" + random_regex(dice, depth - 1) : regex;
}

/// A text that such regexes often match.
inline std::string random_text(Dice& dice) {
  static const std::vector<std::string> pieces{"a", "b", "ab", "ab", "A",  "B",  "AB", "ba:",  ":",    " ",        "1",
                                               ".", "]", "-",  "{",  "\n", "\v", "_",  "\xE9", "\xC9", "aaaaaaaaa"};
  return dice.text(pieces, 7);
}

}  // namespace redcause::test
