// For the few loops that have a form in AVX-512.
#pragma once

#ifdef __x86_64__
#include <algorithm>
#include <cstdint>

#include <immintrin.h>

// g++ 12 takes the intrinsics' undefined vectors for uninitialised variables (GCC bug 105593).
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// The attribute of a function that may only be called if `use_wide_vectors` holds.
#define REDCAUSE_WIDE gnu::target("avx512bw,avx512vl,avx512vbmi,bmi,bmi2,lzcnt,popcnt")

namespace redcause::wide {

constexpr std::size_t length = 64;

/// A bit for each of the first `count` bytes of a vector.
[[REDCAUSE_WIDE]] inline std::uint64_t first(std::size_t count) {
  return _bzhi_u64(~std::uint64_t{0}, static_cast<unsigned>(std::min(count, length)));
}

/// Looks up each byte's low seven bits in a table of 128.
[[REDCAUSE_WIDE]] inline __m512i look_up(const std::uint8_t* table, __m512i bytes) {
  return _mm512_permutex2var_epi8(_mm512_loadu_si512(table), bytes, _mm512_loadu_si512(table + length));
}

}  // namespace redcause::wide
#endif
