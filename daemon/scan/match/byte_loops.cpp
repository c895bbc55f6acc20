// Highway includes this file once for each instruction set.
//
// Only its headers are used. Debian 12 has its library in shared form alone, and loading that takes 3 ms, which is more
// than scanning a usual log. So the choice of instruction set is made at the end of this file.

#include "scan/match/byte_loops.hpp"

#include <algorithm>
#include <array>
#include <bit>

// NOLINTBEGIN(cppcoreguidelines-macro-usage): Highway is configured by macros.
#define HWY_IS_DEBUG_BUILD 0  // Its assertions call the library.
#ifdef __x86_64__
#define HWY_BASELINE_TARGETS HWY_SSSE3  // Hyperscan needs it too.
#define HWY_DISABLED_TARGETS (~(HWY_SSSE3 | HWY_AVX2))
#else
#define HWY_COMPILE_ONLY_STATIC
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "scan/match/byte_loops.cpp"
// NOLINTEND(cppcoreguidelines-macro-usage)
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace redcause::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint8_t, 32> tag;
constexpr std::size_t width = hn::MaxLanes(tag);
using Bytes = hn::Vec<decltype(tag)>;
using Bits = std::uint64_t;  // One for each byte of a vector.

HWY_INLINE Bytes load(const char* from) {
  return hn::LoadU(tag, std::bit_cast<const std::uint8_t*>(from));
}

HWY_INLINE Bits bits_of(hn::Mask<decltype(tag)> mask) {
  std::array<std::uint8_t, sizeof(Bits)> bits{};
  hn::StoreMaskBits(tag, mask, bits.data());
  return std::bit_cast<Bits>(bits);
}

HWY_INLINE Bits places_of(char byte, Bytes bytes) {
  return bits_of(hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(byte))));
}

HWY_INLINE Bits first_bits(std::size_t count) {
  return (Bits{1} << std::min(count, width)) - 1;
}

HWY_INLINE std::size_t before_first(Bits bits) {
  return static_cast<std::size_t>(std::countr_zero(bits));
}

HWY_INLINE std::size_t through_last(Bits bits) {
  return static_cast<std::size_t>(64 - std::countl_zero(bits));
}

/// Which of the `width` bytes there are in the set, whose 256 bits are looked up as two tables of 16 bytes.
HWY_INLINE Bits members(const ByteSet& set, const char* text) {
  alignas(16) static constexpr std::array<std::uint8_t, 16> powers{1, 2, 4, 8, 16, 32, 64, 128};
  const auto* table = std::bit_cast<const std::uint8_t*>(&set);
  const auto bytes = load(text);
  const auto row = hn::And(hn::ShiftRight<3>(bytes), hn::Set(tag, 15));
  const auto rows =
      hn::IfThenElse(hn::TestBit(bytes, hn::Set(tag, 128)), hn::TableLookupBytes(hn::LoadDup128(tag, table + 16), row),
                     hn::TableLookupBytes(hn::LoadDup128(tag, table), row));
  const auto bit = hn::TableLookupBytes(hn::LoadDup128(tag, powers.data()), hn::And(bytes, hn::Set(tag, 7)));
  return bits_of(hn::TestBit(rows, bit));
}

std::size_t leading_members(const ByteSet& set, std::string_view text) {
  std::size_t at = 0;
  if (text.size() < width) {
    while (at < text.size() && set.contains(text[at])) ++at;
    return at;
  }
  // The last vector overlaps the one before it.
  for (const auto last = text.size() - width;; at = std::min(at + width, last)) {
    if (const auto others = ~members(set, &text[at]) & first_bits(width)) return at + before_first(others);
    if (at == last) return text.size();
  }
}

std::size_t through_last_member(const ByteSet& set, std::string_view text) {
  auto end = text.size();
  for (; end >= width; end -= width) {
    if (const auto found = members(set, &text[end - width])) return end - width + through_last(found);
  }
  while (end > 0 && !set.contains(text[end - 1])) --end;
  return end;
}

/// Most comparisons fail at once, and a call to memcmp takes longer than that.
HWY_INLINE bool holds_at(const char* text, std::string_view part) {
  for (const char byte : part) {
    if (*text++ != byte) return false;
  }
  return true;
}

std::size_t find_text(std::string_view text, std::string_view part) {
  if (text.size() < part.size() + width) return text.find(part);
  for (std::size_t at = 0, last = text.size() - part.size() + 1 - width;; at = std::min(at + width, last)) {
    auto found = places_of(part.front(), load(&text[at])) & places_of(part.back(), load(&text[at + part.size() - 1]));
    for (; found != 0; found &= found - 1) {
      if (holds_at(&text[at + before_first(found)], part)) return at + before_first(found);
    }
    if (at == last) return std::string_view::npos;
  }
}

/// Which of the `width` places there may start an opening.
HWY_INLINE Bits likely_openings(const Openings::Tables& tables, const char* text) {
  auto allowed = hn::Set(tag, 0xFF);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Openings::length; ++i) {
    const auto bytes = load(text + i);
    const auto low =
        hn::TableLookupBytes(hn::LoadDup128(tag, tables.by_low[i].data()), hn::And(bytes, hn::Set(tag, 15)));
    const auto high = hn::TableLookupBytes(hn::LoadDup128(tag, tables.by_high[i].data()), hn::ShiftRight<4>(bytes));
    allowed = hn::And(allowed, hn::And(low, high));
  }
  return bits_of(hn::Ne(allowed, hn::Zero(tag)));
}

HWY_INLINE bool opens(const Openings::Tables& tables, const char* text) {
  unsigned allowed = ~0U;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < Openings::length; ++i) allowed &= tables.by_byte[i][static_cast<unsigned char>(text[i])];
  return allowed != 0;
}

std::size_t find_opening(const Openings::Tables& tables, std::string_view text, std::size_t from) {
  constexpr auto span = width + Openings::length - 1;
  while (text.size() >= span && from + Openings::length <= text.size()) {
    // The last vector overlaps the one before it.
    const auto at = std::min(from, text.size() - span);
    for (auto found = likely_openings(tables, &text[at]) >> (from - at); found != 0; found &= found - 1) {
      if (opens(tables, &text[from + before_first(found)])) return from + before_first(found);
    }
    from = at + width;
  }
  for (; from + Openings::length <= text.size(); ++from) {
    if (opens(tables, &text[from])) return from;
  }
  std::array<char, 2 * Openings::length> end{};
  for (std::size_t i = 0; from + i < text.size(); ++i) end[i] = text[from + i];
  for (std::size_t i = 0; from + i < text.size(); ++i) {
    if (opens(tables, &end[i])) return from + i;
  }
  return text.size();
}

std::size_t copy_plain_start(std::string_view text, char* to) {
  std::size_t at = 0;
  for (; at + width < text.size(); at += width) {
    const auto bytes = load(&text[at]);
    hn::StoreU(bytes, tag, std::bit_cast<std::uint8_t*>(to + at));
    const auto spelt = hn::And(hn::Eq(bytes, hn::Set(tag, '^')), hn::Eq(load(&text[at + 1]), hn::Set(tag, '[')));
    if (const auto found = bits_of(hn::Or(spelt, hn::Eq(bytes, hn::Set(tag, 0x1B))))) return at + before_first(found);
  }
  for (; at < text.size() && text[at] != '\x1B' && text[at] != '^'; ++at) to[at] = text[at];
  return at;
}

FoundLine find_line(std::string_view text, std::size_t position) {
  const char* padded = text.data();
  FoundLine line;
  for (auto end = position; end > 0 && line.start == 0;) {
    const auto at = end - std::min(end, width);
    const auto ends = places_of('\n', load(padded + at)) & first_bits(end - at);
    if (ends != 0) line.start = at + through_last(ends);
    end = at;
  }
  std::size_t counted = 0;
  for (; counted + 2 * width <= line.start; counted += 2 * width) {
    line.lines_before += std::popcount(places_of('\n', load(padded + counted + width)) << width |
                                       places_of('\n', load(padded + counted)));
  }
  for (; counted < line.start; counted += width) {
    line.lines_before += std::popcount(places_of('\n', load(padded + counted)) & first_bits(line.start - counted));
  }
  for (auto at = line.start;; at += width) {
    const auto bytes = load(padded + at);
    const auto breaks = places_of('\n', bytes) | places_of('\r', bytes);
    line.first_break = at + before_first(breaks);
    if (breaks != 0) return line;
  }
}

constexpr ByteLoops loops{leading_members, through_last_member, find_text, find_opening, copy_plain_start, find_line};

}  // namespace
}  // namespace redcause::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace redcause {

std::span<const ByteLoops> supported_byte_loops() {
#if HWY_TARGETS & HWY_AVX2
  static constexpr std::array all{N_AVX2::loops, HWY_STATIC_DISPATCH(loops)};
  __builtin_cpu_init();
  return std::span{all}.subspan(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") ? 0 : 1);
#else
  return {&HWY_STATIC_DISPATCH(loops), 1};
#endif
}

}  // namespace redcause
#endif
