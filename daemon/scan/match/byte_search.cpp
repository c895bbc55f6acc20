#include "scan/match/byte_search.hpp"

#include <algorithm>
#include <cstring>

#include "scan/match/byte_loops.hpp"

namespace redcause {
namespace {

const ByteLoops& widest() {
  static const ByteLoops loops = supported_byte_loops().front();
  return loops;
}

}  // namespace

std::size_t leading_members(const ByteSet& set, std::string_view text) {
  return widest().leading_members(set, text);
}

std::size_t through_last_member(const ByteSet& set, std::string_view text) {
  return widest().through_last_member(set, text);
}

std::size_t find_text(std::string_view text, std::string_view part) {
  return widest().find_text(text, part);
}

std::size_t copy_plain_start(std::string_view text, char* to) {
  return widest().copy_plain_start(text, to);
}

FoundLine find_line(std::string_view text, std::size_t position) {
  return widest().find_line(text, position);
}

std::size_t last_part_start(std::string_view text, char separator) {
  // Unlike rfind, memrchr is vectorised.
  const auto* end = static_cast<const char*>(memrchr(text.data(), separator, text.size()));
  return end == nullptr ? 0 : static_cast<std::size_t>(end - text.data()) + 1;
}

void Openings::allow(std::size_t alternative, std::size_t offset, const ByteSet& bytes) {
  bytes.for_each([&](char byte) {
    m_allowed[offset][static_cast<unsigned char>(byte)] |= static_cast<std::uint8_t>(1U << alternative);
  });
}

std::size_t Openings::find(std::string_view text, std::size_t from) const {
  const auto opens = [&](const char* at) {
    unsigned allowed = ~0U;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < length; ++i) allowed &= m_allowed[i][static_cast<unsigned char>(at[i])];
    return allowed != 0;
  };
  for (; from + length <= text.size(); ++from) {
    if (opens(&text[from])) return from;
  }
  for (; from < text.size(); ++from) {
    std::array<char, length> end{};
    text.copy(end.data(), length, from);
    if (opens(end.data())) return from;
  }
  return text.size();
}

}  // namespace redcause
