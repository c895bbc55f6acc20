#include "scan/match/byte_search.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "base/text.hpp"
#include "scan/match/wide.hpp"

namespace redcause {
namespace {

std::size_t entry_of(char byte) {
  return std::min<std::size_t>(static_cast<unsigned char>(byte), 127);
}

}  // namespace

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics)
bool use_wide_vectors = (__builtin_cpu_init(), __builtin_cpu_supports("avx512vbmi") != 0);  // NOLINT

namespace wide {
namespace {

/// A bit for each of the text's first 64 bytes that is in the set.
[[REDCAUSE_WIDE]] inline std::uint64_t members(const ByteSet& set, const char* text, std::size_t size) {
  const auto bytes = _mm512_maskz_loadu_epi8(first(size), text);
  const auto rows =
      _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 3), _mm512_broadcast_i64x4(_mm256_loadu_epi8(&set)));
  const auto bits = _mm512_permutexvar_epi8(bytes, _mm512_set1_epi64(static_cast<std::int64_t>(0x8040201008040201)));
  return _mm512_mask_test_epi8_mask(first(size), rows, bits);
}

[[REDCAUSE_WIDE]] std::size_t leading_members(const ByteSet& set, std::string_view text) {
  for (std::size_t at = 0;; at += length) {
    if (const auto others = ~members(set, text.data() + at, text.size() - at)) return at + _tzcnt_u64(others);
  }
}

[[REDCAUSE_WIDE]] std::size_t through_last_member(const ByteSet& set, std::string_view text) {
  for (auto end = text.size(); end > 0;) {
    const auto size = std::min(end, length);
    end -= size;
    if (const auto found = members(set, text.data() + end, size)) return end + length - _lzcnt_u64(found);
  }
  return 0;
}

[[REDCAUSE_WIDE]] std::size_t copy_plain_start(std::string_view text, char* to) {
  std::size_t at = 0;
  for (; at + length < text.size(); at += length) {
    const auto bytes = _mm512_loadu_si512(&text[at]);
    _mm512_storeu_si512(to + at, bytes);
    const auto real = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\x1B'));
    const auto carets = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('^'));
    if (_kortestz_mask64_u8(real, carets) != 0) continue;
    const auto spelt = _mm512_mask_cmpeq_epi8_mask(carets, _mm512_loadu_si512(&text[at + 1]), _mm512_set1_epi8('['));
    if ((real | spelt) != 0) return at + _tzcnt_u64(real | spelt);
  }
  return at;
}

[[REDCAUSE_WIDE]] inline std::uint64_t places_of(char byte, const char* text) {
  return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8(byte));
}

[[REDCAUSE_WIDE]] FoundLine find_line(const char* text, std::size_t position) {
  FoundLine line;
  for (std::size_t at = 0; at < position; at += length) {
    const auto ends = places_of('\n', text + at) & first(position - at);
    line.lines_before += std::popcount(ends);
    line.start = std::max<std::size_t>(line.start, (at + length - _lzcnt_u64(ends)) * std::size_t{ends != 0});
  }
  for (auto at = line.start;; at += length) {
    const auto breaks = places_of('\n', text + at) | places_of('\r', text + at);
    line.first_break = at + _tzcnt_u64(breaks);
    if (breaks != 0) return line;
  }
}

[[REDCAUSE_WIDE]] std::size_t find_opening(const Openings::Tables& tables, std::string_view text, std::size_t from) {
  for (; from < text.size(); from += length) {
    auto allowed = _mm512_set1_epi8(-1);
#pragma GCC unroll 4
    for (std::size_t offset = 0; offset < Openings::length; ++offset) {
      const auto at = std::min(from + offset, text.size());
      const auto bytes = _mm512_maskz_loadu_epi8(first(text.size() - at), text.data() + at);
      allowed =
          _mm512_and_si512(allowed, look_up(tables[offset].data(), _mm512_min_epu8(bytes, _mm512_set1_epi8(127))));
    }
    if (const auto found = _mm512_test_epi8_mask(allowed, allowed))
      return std::min<std::size_t>(from + _tzcnt_u64(found), text.size());
  }
  return text.size();
}

}  // namespace
}  // namespace wide
// NOLINTEND(portability-simd-intrinsics)
#else
bool use_wide_vectors = false;  // NOLINT
#endif

std::size_t leading_members(const ByteSet& set, std::string_view text) {
#ifdef __x86_64__
  if (use_wide_vectors) return wide::leading_members(set, text);
#endif
  std::size_t count = 0;
  while (count < text.size() && set.contains(text[count])) ++count;
  return count;
}

std::size_t through_last_member(const ByteSet& set, std::string_view text) {
#ifdef __x86_64__
  if (use_wide_vectors) return wide::through_last_member(set, text);
#endif
  while (!text.empty() && !set.contains(text.back())) text.remove_suffix(1);
  return text.size();
}

std::size_t copy_plain_start(std::string_view text, char* to) {
#ifdef __x86_64__
  if (use_wide_vectors && text.size() > wide::length) return wide::copy_plain_start(text, to);
#endif
  // The limit keeps many carets from each searching far for an ESC.
  text = text.substr(0, 1024);
  for (const char stop : {'\x1B', '^'}) text = text.substr(0, text.find(stop));
  return text.copy(to, text.size());
}

FoundLine find_line(std::string_view text, std::size_t position) {
#ifdef __x86_64__
  if (use_wide_vectors) return wide::find_line(std::to_address(text.begin()), position);
#endif
  const auto start = last_part_start(text.substr(0, position));
  const auto end = text.find('\n', start);
  return {start, std::min(end, text.substr(0, end).find('\r', start)), count_lines(text.substr(0, start))};
}

std::size_t last_part_start(std::string_view text, char separator) {
  // Unlike rfind, memrchr is vectorised.
  const auto* end = static_cast<const char*>(memrchr(text.data(), separator, text.size()));
  return end == nullptr ? 0 : static_cast<std::size_t>(end - text.data()) + 1;
}

void Openings::allow(std::size_t alternative, std::size_t offset, const ByteSet& bytes) {
  bytes.for_each([&](char byte) { m_allowed[offset][entry_of(byte)] |= static_cast<std::uint8_t>(1U << alternative); });
}

std::size_t Openings::find(std::string_view text, std::size_t from) const {
#ifdef __x86_64__
  if (use_wide_vectors) return wide::find_opening(m_allowed, text, from);
#endif
  for (; from < text.size(); ++from) {
    unsigned allowed = ~0U;
#pragma GCC unroll 4
    for (std::size_t offset = 0; offset < length; ++offset) {
      allowed &= m_allowed[offset][from + offset < text.size() ? entry_of(text[from + offset]) : 0];
    }
    if (allowed != 0) return from;
  }
  return text.size();
}

}  // namespace redcause
