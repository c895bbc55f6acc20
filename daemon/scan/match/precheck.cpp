#include "scan/match/precheck.hpp"

#include <algorithm>
#include <bitset>
#include <iterator>
#include <vector>

#include "scan/match/literals.hpp"

namespace redcause {
namespace {

using Is = Syntax::Is;
constexpr auto length = Precheck::edge_length;

/// The first bytes of what a part of a regex matches, counted from one edge.
struct Outline {
  std::array<ByteSet, length> bytes;
  std::bitset<length> lengths{1};  ///< After how many bytes the next part may begin.

  void append(const Outline& next) {
    std::bitset<length> sums;
    for (std::size_t own = 0; own < length; ++own) {
      if (!lengths[own]) continue;
      for (auto at = own; at < length; ++at) bytes[at] = bytes[at] | next.bytes[at - own];
      sums |= next.lengths << own;
    }
    lengths = sums;
  }

  void allow(const Outline& other) {
    for (std::size_t at = 0; at < length; ++at) bytes[at] = bytes[at] | other.bytes[at];
    lengths |= other.lengths;
  }
};

Outline repeated(Outline once, int least, int most) {
  Outline outline;
  // More turns than there are bytes change nothing.
  const auto longest = static_cast<int>(length);
  const int turns = most == Syntax::unlimited ? longest : std::min(most, longest);
  for (int turn = 0; turn < turns; ++turn) {
    if (turn == least) once.lengths.set(0);
    outline.append(once);
  }
  return outline;
}

/// With the edge `boundary`, the outline starts anywhere in a text.
Outline outline_of(const Syntax& node, Is edge) {
  Outline outline;
  switch (node.is) {
    case Is::byte: return {.bytes = {node.bytes}, .lengths = 1U << 1U};
    case Is::start:
    case Is::end: return node.is == edge || edge == Is::boundary ? outline : Outline{.lengths = 0};
    case Is::boundary: break;
    case Is::repeat: return repeated(outline_of(node.parts.front(), edge), node.least, node.most);
    case Is::choice:
      outline.lengths = 0;
      for (const auto& part : node.parts) outline.allow(outline_of(part, edge));
      break;
    case Is::sequence:
      for (std::size_t i = 0; i < node.parts.size() && outline.lengths.any(); ++i) {
        outline.append(outline_of(node.parts[edge == Is::end ? node.parts.size() - 1 - i : i], edge));
      }
      break;
  }
  return outline;
}

Outline any_text() {
  Outline outline;
  outline.bytes.fill(~ByteSet{});
  return outline;
}

/// One outline for each option of the choices that the regex starts with. Together they say more than one for all.
std::vector<Outline> outlines_of(const Syntax& node) {
  if (node.is != Is::choice && node.is != Is::sequence) return {outline_of(node, Is::boundary)};
  std::vector<Outline> outlines(node.is == Is::sequence ? 1 : 0);
  const auto is_unstarted = [](const Outline& outline) {
    return outline.lengths == 1 && outline.bytes[0] == ByteSet{};
  };
  const auto is_short = [](const Outline& outline) { return (outline.lengths << (length - Openings::length)).any(); };
  for (const auto& part : node.parts) {
    if (node.is == Is::sequence && std::ranges::none_of(outlines, is_short)) break;
    const bool opens = node.is == Is::choice || std::erase_if(outlines, is_unstarted) > 0;
    if (node.is == Is::sequence && !outlines.empty()) {
      const auto next = outline_of(part, Is::boundary);
      for (auto& outline : outlines) outline.append(next);
    }
    if (opens) std::ranges::copy(outlines_of(part), std::back_inserter(outlines));
  }
  return outlines;
}

std::unique_ptr<Openings> openings_of(const Syntax& regex) {
  std::array<Outline, Openings::alternatives> groups;
  std::size_t count = 0;
  for (auto& outline : outlines_of(regex)) {
    outline.append(any_text());
    groups.at(count++ % groups.size()).allow(outline);
  }
  auto openings = std::make_unique<Openings>();
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (std::size_t at = 0; at < Openings::length; ++at) openings->allow(i, at, groups.at(i).bytes.at(at));
  }
  return openings;
}

template <class Bytes>
bool is_refused(const std::array<std::uint8_t, 256>& refusals, Bytes from_edge, std::size_t size) {
  const auto refusal = [&](std::size_t at) {
    return refusals[static_cast<unsigned char>(from_edge[static_cast<std::ptrdiff_t>(at)])] & (1U << at);
  };
  if (size < length) return size > 0 && refusal(0) != 0;
  unsigned refused = 0;
#pragma GCC unroll 8
  for (std::size_t at = 0; at < length; ++at) refused |= refusal(at);
  return refused != 0;
}

}  // namespace

Precheck::Precheck(const Syntax& regex)
    : m_checks_start{is_anchored(regex, Is::start)},
      m_checks_end{is_anchored(regex, Is::end)},
      m_rare_bytes{required_bytes(regex)},
      m_start{m_checks_start ? refusals_at(Is::start, regex) : Refusals{}},
      m_end{m_checks_end ? refusals_at(Is::end, regex) : Refusals{}},
      m_openings{m_checks_start ? nullptr : openings_of(regex)} {}

Precheck::Refusals Precheck::refusals_at(Is edge, const Syntax& regex) {
  auto outline = outline_of(regex, edge);
  outline.append(any_text());
  Refusals refusals{};
  for (std::size_t at = 0; at < length; ++at) {
    (~outline.bytes[at]).for_each([&](char byte) {
      refusals[static_cast<unsigned char>(byte)] |= static_cast<std::uint8_t>(1U << at);
    });
  }
  return refusals;
}

bool Precheck::passes(std::string_view text) const {
  return !(m_checks_start && is_refused(m_start, text.begin(), text.size())) &&
         !(m_checks_end && is_refused(m_end, text.rbegin(), text.size())) && has_rare_bytes(text);
}

std::size_t Precheck::first_start(std::string_view text, std::size_t from) const {
  if (!m_openings || from >= text.size()) return from;
  const auto start = m_openings->find(text, from);
  return start < text.size() ? start : std::string_view::npos;
}

bool Precheck::has_rare_bytes(std::string_view text) const {
  return std::ranges::all_of(m_rare_bytes, [&](char byte) { return text.find(byte) != std::string_view::npos; });
}

}  // namespace redcause
