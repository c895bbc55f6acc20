#include "match/sieve.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <tuple>

#include "model/text.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace redcause {
namespace {

/// Past these, the tables are so full that Hyperscan wins.
constexpr std::ptrdiff_t max_long = 4000;
constexpr std::ptrdiff_t max_short = 1000;

/// False alarms at this share of the positions cost as much as another bucket.
constexpr double worth_a_bucket = 2e-5;

constexpr std::size_t vector_length = 64;
/// Each stage runs over this much text before the next starts, so that none has a branch to mispredict.
constexpr std::size_t chunk_length = 64 * vector_length;
constexpr std::size_t stride = Literal::window_length - Literal::gram_length + 1;

// A gram's hash is of its first four bytes and its last four. It picks a word of the filter, and two bits in that.
constexpr std::uint32_t head_factor = 0x9E3779B1;
constexpr std::uint32_t tail_factor = 0x85EBCA77;
constexpr unsigned word_shift = 20;
constexpr std::array<unsigned, 2> bit_shifts{15, 10};

template <class Word>
Word load(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

std::size_t window_hash(std::uint64_t bytes) {
  return bytes * 0x9E3779B97F4A7C15 >> 48U;
}

std::string_view gram_of(const Literal& literal) {
  return std::string_view{literal.text}.substr(literal.window, Literal::gram_length);
}

/// The texts that a bucket lets through.
struct Mix {
  std::size_t grams = 0;
  std::array<ByteSet, Literal::gram_length> bytes;
  std::array<double, Literal::gram_length> shares{};

  void add(const Literal& literal) {
    ++grams;
    const auto gram = gram_of(literal);
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (at >= gram.size()) {
        bytes[at] = ~ByteSet{};
        shares[at] = 1;
      } else if (!bytes[at].contains(gram[at])) {
        bytes[at] = bytes[at] | ByteSet{gram[at]};
        shares[at] += share_in_logs(gram[at]);
      }
    }
  }

  /// Of a log's positions. Rows of dots, dashes or spaces are far more common than their bytes suggest.
  [[nodiscard]] double share() const {
    const auto rows = std::accumulate(bytes.begin(), bytes.end(), ~ByteSet{}, std::bit_and{});
    return std::accumulate(shares.begin(), shares.end(), 1.0, std::multiplies{}) + (rows == ByteSet{} ? 0 : 1e-3);
  }
};

}  // namespace

Sieve::Sieve(std::span<const Literal> literals) : m_literals{literals} {
  std::vector<std::uint32_t> shorts;
  for (std::uint32_t index = 0; index < literals.size(); ++index) {
    if (literals[index].has_whole_window()) {
      add_long(index);
    } else {
      shorts.push_back(index);
    }
  }
  // A bucket allows every mix of its grams' bytes, so like goes with like.
  std::ranges::sort(shorts, {}, [&](std::uint32_t index) {
    const auto gram = gram_of(literals[index]);
    return std::tuple{gram.size(), literals[index].caseless, gram};
  });
  std::size_t bucket = 0;
  Mix mix;
  for (const auto index : shorts) {
    const auto before = mix.share();
    mix.add(literals[index]);
    if (mix.grams > lanes || (mix.grams > 1 && mix.share() - before > worth_a_bucket)) {
      ++bucket;
      mix = {};
      mix.add(literals[index]);
    }
    add_short(index, bucket);
  }
}

void Sieve::add_long(std::uint32_t literal) {
  const char* window = m_literals[literal].text.data() + m_literals[literal].window;
  for (const char* gram = window; gram < window + stride; ++gram) {
    const auto hash = load<std::uint32_t>(gram) * head_factor + load<std::uint32_t>(gram + 1) * tail_factor;
    for (const auto shift : bit_shifts) m_grams[hash >> word_shift] |= 1U << ((hash >> shift) % 32);
  }
  const auto bytes = load<std::uint64_t>(window);
  m_any_window.set(window_hash(bytes));
  auto& slot = m_slots[window_hash(bytes) % m_slots.size()];
  m_windows.push_back({bytes, literal, slot});
  slot = static_cast<std::uint16_t>(m_windows.size() - 1);
}

void Sieve::add_short(std::uint32_t literal, std::size_t bucket_number) {
  m_groups.resize(bucket_number / 8 + 1);
  auto& group = m_groups.back();
  auto& bucket = group.buckets[bucket_number % 8];
  const auto bit = static_cast<std::uint8_t>(1U << (bucket_number % 8));
  const auto lane = static_cast<std::size_t>(std::popcount(bucket.used));
  bucket.used |= static_cast<std::uint8_t>(1U << lane);
  bucket.literals[lane] = literal;

  const auto text = std::string_view{m_literals[literal].text}.substr(m_literals[literal].window, 8);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::uint64_t byte = static_cast<unsigned char>(text[at]);
    const std::uint64_t mask = m_literals[literal].caseless && is_alpha(text[at]) ? 0xDF : 0xFF;
    bucket.values[lane] |= (byte & mask) << (8 * at);
    bucket.masks[lane] |= mask << (8 * at);
    if (at >= Literal::gram_length) continue;
    for (const auto form : {byte, byte & mask}) group.allowed[at][form % 128] |= bit;
  }
  for (auto at = text.size(); at < Literal::gram_length; ++at) {
    for (auto& buckets : group.allowed[at]) buckets |= bit;
  }
}

void Sieve::confirm(std::uint32_t literal, std::string_view text, std::size_t window, std::vector<Hit>& hits) const {
  const auto start = window - m_literals[literal].window;
  if (m_literals[literal].occurs_at(text, start)) hits.push_back({static_cast<std::uint32_t>(start), literal});
}

#ifdef __x86_64__
// g++ 12 takes the intrinsics' undefined vectors for uninitialised variables (GCC bug 105593).
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
// NOLINTBEGIN(portability-simd-intrinsics, cppcoreguidelines-pro-type-member-init)

bool Sieve::suits(std::span<const Literal> literals) {
  const auto whole = std::ranges::count_if(literals, &Literal::has_whole_window);
  return __builtin_cpu_supports("avx512vbmi") && whole <= max_long && std::ssize(literals) - whole <= max_short;
}

[[gnu::target("avx512bw,avx512vbmi,bmi,bmi2,popcnt")]] void Sieve::find_long(std::string_view text, std::size_t from,
                                                                             std::size_t to,
                                                                             std::vector<Hit>& hits) const {
  // Each gram is named by the start of the first window that could hold it.
  std::array<std::uint32_t, chunk_length / stride + 16> grams;
  std::size_t gram_count = 0;
  const auto* base = text.data() + from;
  auto places = _mm512_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60);
  for (const auto* at = base + stride - 1; at < text.data() + to + stride - 1; at += vector_length) {
    const auto hashes = _mm512_add_epi32(
        _mm512_mullo_epi32(_mm512_loadu_si512(at), _mm512_set1_epi32(static_cast<int>(head_factor))),
        _mm512_mullo_epi32(_mm512_loadu_si512(at + 1), _mm512_set1_epi32(static_cast<int>(tail_factor))));
    const auto words = _mm512_i32gather_epi32(_mm512_srli_epi32(hashes, word_shift), m_grams.data(), 4);
    const auto both = _mm512_and_si512(_mm512_rorv_epi32(words, _mm512_srli_epi32(hashes, bit_shifts[0])),
                                       _mm512_rorv_epi32(words, _mm512_srli_epi32(hashes, bit_shifts[1])));
    const auto found = _mm512_test_epi32_mask(both, _mm512_set1_epi32(1));
    _mm512_storeu_si512(&grams[gram_count], _mm512_maskz_compress_epi32(found, places));
    gram_count += static_cast<std::size_t>(std::popcount(found));
    places = _mm512_add_epi32(places, _mm512_set1_epi32(vector_length));
  }

  std::array<std::uint16_t, chunk_length + 1> windows;
  std::size_t window_count = 0;
  for (const auto first : std::span{grams}.first(gram_count)) {
#pragma GCC unroll 4
    for (std::size_t shift = 0; shift < stride; ++shift) {
      windows[window_count] = static_cast<std::uint16_t>(first + shift);
      window_count += m_any_window[window_hash(load<std::uint64_t>(base + first + shift))] ? 1 : 0;
    }
  }

  for (const auto at : std::span{windows}.first(window_count)) {
    const auto bytes = load<std::uint64_t>(base + at);
    for (std::uint32_t i = m_slots[window_hash(bytes) % m_slots.size()]; i != 0; i = m_windows[i].next) {
      if (m_windows[i].bytes == bytes) confirm(m_windows[i].literal, text, from + at, hits);
    }
  }
}

[[gnu::target("avx512bw,avx512vbmi,bmi,bmi2,popcnt")]] void Sieve::find_short(const Group& group, std::string_view text,
                                                                              std::size_t from, std::size_t to,
                                                                              std::vector<Hit>& hits) const {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a template would drop the vector type's attributes.
  __m512i tables[Literal::gram_length][2];
#pragma GCC unroll 5
  for (std::size_t at = 0; at < Literal::gram_length; ++at) {
    tables[at][0] = _mm512_load_si512(group.allowed[at].data());
    tables[at][1] = _mm512_load_si512(&group.allowed[at][vector_length]);
  }
  alignas(vector_length) std::array<std::uint8_t, chunk_length> buckets;
  std::array<std::uint64_t, chunk_length / vector_length> places;
  std::uint64_t vectors = 0;
  const auto* base = text.data() + from;
  for (std::size_t i = 0; i * vector_length < to - from; ++i) {
    auto allowed = _mm512_set1_epi8(-1);
#pragma GCC unroll 5
    for (std::size_t at = 0; at < Literal::gram_length; ++at) {
      const auto bytes = _mm512_loadu_si512(base + i * vector_length + at);
      allowed = _mm512_and_si512(allowed, _mm512_permutex2var_epi8(tables[at][0], bytes, tables[at][1]));
    }
    _mm512_store_si512(&buckets[i * vector_length], allowed);
    places[i] = _mm512_test_epi8_mask(allowed, allowed);
    vectors |= std::uint64_t{places[i] != 0} << i;
  }

  const auto lowest = [](std::uint64_t bits) { return static_cast<std::size_t>(std::countr_zero(bits)); };
  for (; vectors != 0; vectors &= vectors - 1) {
    for (auto bits = places[lowest(vectors)]; bits != 0; bits &= bits - 1) {
      const auto at = lowest(vectors) * vector_length + lowest(bits);
      for (unsigned numbers = buckets[at]; numbers != 0; numbers &= numbers - 1) {
        const auto& bucket = group.buckets[lowest(numbers)];
        const auto bytes =
            _mm512_and_si512(_mm512_set1_epi64(load<std::int64_t>(base + at)), _mm512_loadu_si512(bucket.masks.data()));
        unsigned equal = _mm512_mask_cmpeq_epi64_mask(bucket.used, bytes, _mm512_loadu_si512(bucket.values.data()));
        for (; equal != 0; equal &= equal - 1) confirm(bucket.literals[lowest(equal)], text, from + at, hits);
      }
    }
  }
}

void Sieve::find(std::string_view text, std::vector<Hit>& hits) const {
  for (std::size_t from = 0; from < text.size(); from += chunk_length) {
    const auto to = std::min(from + chunk_length, text.size());
    find_long(text, from, to, hits);
    for (const auto& group : m_groups) find_short(group, text, from, to, hits);
  }
}

// NOLINTEND(portability-simd-intrinsics, cppcoreguidelines-pro-type-member-init)
#else

bool Sieve::suits(std::span<const Literal>) {
  return false;
}

void Sieve::find(std::string_view, std::vector<Hit>&) const {
  std::terminate();
}

#endif

}  // namespace redcause
