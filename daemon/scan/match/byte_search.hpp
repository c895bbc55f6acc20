// Searches for classes of bytes, a vector at a time.
#pragma once

#include <array>
#include <string_view>

#include "scan/match/byte_set.hpp"

namespace redcause {

/// How many bytes at the start of the text are in the set.
std::size_t leading_members(const ByteSet& set, std::string_view text);
/// The text's length up to and including its last byte that is in the set, or 0.
std::size_t through_last_member(const ByteSet& set, std::string_view text);

/// Like `find`, which slows down where the part's first byte is common. The part is not empty.
std::size_t find_text(std::string_view text, std::string_view part);

/// Copies the text's start, and returns how long that is. It stops before any ESC or "^[", and may stop sooner.
/// `to` has room for all of the text.
std::size_t copy_plain_start(std::string_view text, char* to);

struct FoundLine {
  std::size_t start = 0;
  std::size_t first_break = 0;  ///< Its first CR, or else its LF.
  std::int64_t lines_before = 0;
};

/// The line that holds `position`. The text is whole lines, and the 64 bytes after it must be readable.
FoundLine find_line(std::string_view text, std::size_t position);
/// The place after the last separator, or 0.
std::size_t last_part_start(std::string_view text, char separator = '\n');

/// The first few bytes of whatever a regex matches, as up to eight alternatives.
class Openings {
public:
  static constexpr std::size_t length = 4;
  static constexpr std::size_t alternatives = 8;

  void allow(std::size_t alternative, std::size_t offset, const ByteSet& bytes);
  /// The first place at or after `from` where one may start, or else the text's size. Zeros follow the text.
  [[nodiscard]] std::size_t find(std::string_view text, std::size_t from) const;

  /// Each has, by offset, a bit for each alternative that allows a byte there.
  struct Tables {
    /// By a byte's low and high four bits. A vector can look these up, and they allow more than `by_byte`.
    alignas(16) std::array<std::array<std::uint8_t, 16>, length> by_low{}, by_high{};
    std::array<std::array<std::uint8_t, 256>, length> by_byte{};
  };
  [[nodiscard]] const Tables& tables() const { return m_tables; }

private:
  Tables m_tables;
};

}  // namespace redcause
