// The shape of a regex, for working out what its matches must hold. RE2 does not expose its own tree.
#pragma once

#include <bit>
#include <bitset>
#include <cstdint>
#include <string_view>
#include <vector>

namespace redcause {

using ByteSet = std::bitset<256>;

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

/// A tree that matches all that a valid regex does in Latin-1 mode, and more where the syntax is unusual.
Syntax parse_regex(std::string_view regex);

/// Calls `visit` with each member, in order.
template <class Visit>
void for_each_byte(const ByteSet& bytes, Visit visit) {
  const ByteSet low_word{~0ULL};
  for (unsigned base = 0; base < bytes.size(); base += 64) {
    for (auto word = ((bytes >> base) & low_word).to_ullong(); word != 0; word &= word - 1) {
      visit(static_cast<unsigned char>(base + static_cast<unsigned>(std::countr_zero(word))));
    }
  }
}

}  // namespace redcause
