#include "store/grams.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace redcause {
namespace {

// Stored indexes depend on the length, the folding and the hash.
constexpr std::size_t gram_length = 4;
constexpr unsigned hash_bits = 15;
constexpr std::size_t min_text_bytes = 4096;

constexpr std::uint8_t folded(char c) {
  const auto byte = static_cast<std::uint8_t>(c | 0x20);
  return static_cast<std::uint8_t>(byte - '0') < 10 ? '0' : byte;
}

std::uint16_t bit_of(const std::uint8_t* gram) {
  std::uint32_t bytes = 0;
  std::memcpy(&bytes, gram, gram_length);
  return static_cast<std::uint16_t>(bytes * 0x9E3779B1U >> (32 - hash_bits));
}

/// One byte per bit of the index, since writing a byte is several times as fast as setting a bit.
using Seen = std::array<std::uint8_t, std::size_t{1} << hash_bits>;

void mark_grams(std::string_view text, Seen& seen) {
  // Loops of a fixed length are vectorised. The last chunk overlaps the one before it.
  constexpr std::size_t chunk_bytes = 1024;
  constexpr std::size_t step = chunk_bytes - gram_length;
  std::array<std::uint8_t, chunk_bytes> chunk{};
  for (std::size_t at = 0; at < text.size(); at += step) {
    const char* from = text.data() + std::min(at, text.size() - chunk_bytes);
    for (std::size_t i = 0; i < chunk_bytes; ++i) chunk[i] = folded(from[i]);
#pragma GCC unroll 10
    for (std::size_t i = 0; i < step; ++i) seen[bit_of(&chunk[i])] = 1;
    seen[bit_of(&chunk[step])] = 1;
  }
}

std::size_t count_bits(std::span<const std::uint64_t> words) {
  std::size_t count = 0;
  for (const auto word : words) count += static_cast<std::size_t>(std::popcount(word));
  return count;
}

}  // namespace

std::string index_grams(std::string_view text) {
  static_assert(std::endian::native == std::endian::little);
  if (text.size() < min_text_bytes) return {};
  Seen seen{};
  mark_grams(text, seen);

  std::array<std::uint8_t, sizeof seen / 8> bytes{};
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &seen[8 * i], sizeof eight);
    bytes[i] = static_cast<std::uint8_t>(eight * 0x0102040810204080U >> 56U);
  }
  auto all = std::bit_cast<std::array<std::uint64_t, sizeof bytes / 8>>(bytes);
  std::span<std::uint64_t> words = all;
  if (count_bits(words) > words.size() * 56) return {};
  // Halve a sparse bitmap by ORing its halves. Lookups stay valid, and it ends up at most half full.
  while (words.size() > 1 && count_bits(words) <= words.size() * 16) {
    const auto half = words.size() / 2;
    for (std::size_t i = 0; i < half; ++i) words[i] |= words[half + i];
    words = words.first(half);
  }
  return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

GramQuery::GramQuery(std::string_view literal) {
  std::vector<std::uint8_t> text(literal.size());
  std::ranges::transform(literal, text.begin(), folded);
  for (std::size_t at = 0; at + gram_length <= text.size(); ++at) m_bits.push_back(bit_of(&text[at]));
}

bool GramQuery::may_be_in(std::string_view index) const {
  return index.empty() || std::ranges::all_of(m_bits, [&](unsigned bit) {
           return (static_cast<std::uint8_t>(index[(bit / 8) & (index.size() - 1)]) >> (bit % 8) & 1U) != 0;
         });
}

}  // namespace redcause
