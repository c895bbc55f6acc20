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
    const auto value = static_cast<unsigned char>(byte);
    const auto bit = static_cast<std::uint8_t>(1U << alternative);
    m_tables.by_byte[offset][value] |= bit;
    m_tables.by_low[offset][value % 16] |= bit;
    m_tables.by_high[offset][value / 16] |= bit;
  });
}

std::size_t Openings::find(std::string_view text, std::size_t from) const {
  return widest().find_opening(m_tables, text, from);
}

}  // namespace redcause
