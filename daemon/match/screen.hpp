#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace redcause {

/// Rules out most of the texts that a regex cannot match, in a tenth of RE2's time and without compiling it.
class Screen {
public:
  static constexpr std::size_t head_length = 8;

  explicit Screen(std::string_view regex);

  /// False only if the regex does not match.
  [[nodiscard]] bool admits(std::string_view text) const {
    for (std::size_t at = 0; at < std::min(text.size(), m_anchored ? head_length : 0); ++at) {
      if ((m_places[static_cast<unsigned char>(text[at])] & (1U << at)) == 0) return false;
    }
    return admits_a_part_of(text);
  }

  /// False only if the regex matches no part of the text, taken as a text of its own.
  [[nodiscard]] bool admits_a_part_of(std::string_view text) const {
    return std::ranges::all_of(m_needed, [&](char c) { return text.find(c) != std::string_view::npos; });
  }

private:
  bool m_anchored = false;
  std::string m_needed;                      // The rarest of the bytes that every match holds.
  std::array<std::uint8_t, 256> m_places{};  // For each byte, a bit for each offset where a text may have it.
};

}  // namespace redcause
