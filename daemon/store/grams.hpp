// A frame's index: a bitmap of the four-byte sequences in its text. Letter case is ignored, and all digits count as
// one, so that times and hashes do not fill it. It can only prove that the text lacks a literal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace redcause {

/// Empty, which proves nothing, for a text so short or so varied that an index would not pay.
std::string index_grams(std::string_view text);

/// A literal, ready to be looked up in many indexes.
class GramQuery {
public:
  explicit GramQuery(std::string_view literal);

  [[nodiscard]] bool may_be_in(std::string_view index) const;

private:
  std::vector<std::uint16_t> m_bits;
};

}  // namespace redcause
