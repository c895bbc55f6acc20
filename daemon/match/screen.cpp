#include "match/screen.hpp"

#include "match/literals.hpp"
#include "match/syntax.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;
using Places = std::array<std::uint8_t, 256>;
/// A bit for each offset in the text's head.
using Offsets = std::uint8_t;

constexpr std::size_t max_needed = 2;

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by the size limit on a regex.
bool is_anchored(const Syntax& node) {
  switch (node.is) {
    case Is::start: return true;
    case Is::sequence: return std::ranges::any_of(node.parts, is_anchored);
    case Is::choice: return std::ranges::all_of(node.parts, is_anchored);
    default: return false;
  }
}

/// Notes where the node's bytes may stand if it starts at one of `from`, and returns where it may end.
Offsets place(const Syntax& node, Offsets from, Places& places) {
  if (from == 0) return 0;
  Offsets to = 0;
  switch (node.is) {
    case Is::byte:
      for_each_byte(node.bytes, [&](unsigned char byte) { places[byte] |= from; });
      return static_cast<Offsets>(from << 1U);
    case Is::start: return from;
    case Is::end: return 0;
    case Is::sequence:
      for (const auto& part : node.parts) from = place(part, from, places);
      return from;
    case Is::choice:
      for (const auto& part : node.parts) to |= place(part, from, places);
      return to;
    case Is::repeat: break;
  }
  // Going round once from every later offset too is wider than needed, and keeps nested repeats linear.
  const bool once = node.most == 1;
  const auto onwards = static_cast<Offsets>(from | -from);
  to = place(node.parts.front(), once ? from : onwards, places);
  return node.least == 0 ? to | from : to;
}

ByteSet needed_bytes(const Syntax& node) {
  ByteSet bytes;
  switch (node.is) {
    case Is::byte: return node.bytes.count() == 1 ? node.bytes : bytes;
    case Is::repeat: return node.least > 0 ? needed_bytes(node.parts.front()) : bytes;
    case Is::choice:
      bytes.set();
      for (const auto& part : node.parts) bytes &= needed_bytes(part);
      return bytes;
    default:
      for (const auto& part : node.parts) bytes |= needed_bytes(part);
      return bytes;
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

Screen::Screen(std::string_view regex) {
  const auto tree = parse_regex(regex);
  m_anchored = is_anchored(tree);
  if (m_anchored) {
    const auto ends = place(tree, 1, m_places);
    // Anything may follow a match.
    for (auto& offsets : m_places) offsets |= static_cast<Offsets>(ends | -ends);
  }
  const auto bits = [](char c) { return rarity({&c, 1}); };
  for_each_byte(needed_bytes(tree), [&](unsigned char byte) {
    if (bits(static_cast<char>(byte)) > bits('x')) m_needed += static_cast<char>(byte);
  });
  std::ranges::stable_sort(m_needed, std::greater{}, bits);
  m_needed.resize(std::min(m_needed.size(), max_needed));
}

}  // namespace redcause
