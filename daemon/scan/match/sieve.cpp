#include "scan/match/sieve.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "base/text.hpp"
#include "scan/match/byte_search.hpp"
#include "scan/match/wide.hpp"

namespace redcause {
namespace {

/// Past these, the tables are so full that Hyperscan wins.
constexpr std::ptrdiff_t max_long = 4000;
constexpr std::ptrdiff_t max_short = 1000;

/// False alarms at this share of the positions cost as much as another bucket.
constexpr double worth_a_bucket = 2e-4;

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

/// A pair's hash is its first byte's entry here, mixed with its second byte. Neither byte's case counts.
constexpr auto pair_scramble = [] {
  std::array<std::uint8_t, 128> table{};
  for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
    const auto product = (byte | 0x20U) * head_factor;
    table[byte] = static_cast<std::uint8_t>((product ^ product >> 15U) * tail_factor >> 25U);
  }
  return table;
}();

/// The values that a short literal allows in each of a group's tables.
std::array<ByteSet, Literal::gram_length> keys_of(const Literal& literal) {
  const auto gram = gram_of(literal);
  const auto low_bits = [&](std::size_t at) { return static_cast<unsigned char>(gram[at]) % 128U; };
  std::array<ByteSet, Literal::gram_length> keys;
  constexpr ByteSet any_key{'\0', '\x7F'};
  keys.fill(any_key);
  keys[0] = ByteSet{static_cast<char>(low_bits(0))};
  if (literal.caseless) keys[0] = keys[0].in_both_cases();
  for (std::size_t at = 1; at < gram.size(); ++at) {
    keys[at] = ByteSet{static_cast<char>(pair_scramble[low_bits(at - 1)] ^ (low_bits(at) | 0x20U))};
  }
  return keys;
}

int count_of(const ByteSet& keys) {
  const auto words = std::bit_cast<ByteSet::Words>(keys);
  return std::popcount(words[0]) + std::popcount(words[1]);
}

/// The texts that a bucket lets through.
struct Mix {
  std::size_t grams = 0;
  std::array<ByteSet, Literal::gram_length> keys;

  void add(const Literal& literal) {
    ++grams;
    std::ranges::transform(keys, keys_of(literal), keys.begin(), std::bit_or{});
  }

  /// Of a log's positions.
  [[nodiscard]] double share() const {
    double share = 0;
    keys[0].for_each([&](char byte) { share += share_in_logs(byte); });
    for (const auto& pairs : std::span{keys}.subspan(1)) share *= static_cast<double>(count_of(pairs)) / 128;
    return share;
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
  bucket.used |= static_cast<std::uint16_t>(1U << lane);
  bucket.literals[lane] = literal;

  const auto text = std::string_view{m_literals[literal].text}.substr(m_literals[literal].window, 8);
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::uint64_t byte = static_cast<unsigned char>(text[at]);
    const std::uint64_t mask = m_literals[literal].caseless && is_alpha(text[at]) ? 0xDF : 0xFF;
    bucket.values[lane] |= (byte & mask) << (8 * at);
    bucket.masks[lane] |= mask << (8 * at);
  }
  const auto keys = keys_of(m_literals[literal]);
  for (std::size_t at = 0; at < keys.size(); ++at) {
    keys[at].for_each([&](char key) { group.allowed[at][static_cast<unsigned char>(key)] |= bit; });
  }
}

void Sieve::confirm(std::uint32_t literal, std::string_view text, std::size_t window, std::vector<Hit>& hits) const {
  const auto start = window - m_literals[literal].window;
  if (m_literals[literal].occurs_at(text, start)) hits.push_back({static_cast<std::uint32_t>(start), literal});
}

#ifdef __x86_64__
// NOLINTBEGIN(portability-simd-intrinsics, cppcoreguidelines-pro-type-member-init)

bool Sieve::suits(std::span<const Literal> literals) {
  const auto whole = std::ranges::count_if(literals, &Literal::has_whole_window);
  return use_wide_vectors && whole <= max_long && std::ssize(literals) - whole <= max_short;
}

[[REDCAUSE_WIDE]] void Sieve::find_long(std::string_view text, std::size_t from, std::size_t to,
                                        std::vector<Hit>& hits) const {
  constexpr std::size_t per_vector = vector_length / stride;
  const auto* base = text.data() + from;
  const auto count = (to - from + vector_length - 1) / vector_length * per_vector;
  alignas(vector_length) std::array<std::uint32_t, chunk_length / stride> hashes, words;
  for (std::size_t i = 0; i < count; i += per_vector) {
    const auto* at = base + i * stride + stride - 1;
    const auto hash = _mm512_add_epi32(
        _mm512_mullo_epi32(_mm512_loadu_si512(at), _mm512_set1_epi32(static_cast<int>(head_factor))),
        _mm512_mullo_epi32(_mm512_loadu_si512(at + 1), _mm512_set1_epi32(static_cast<int>(tail_factor))));
    _mm512_store_si512(&hashes[i], hash);
    _mm512_store_si512(&words[i], _mm512_srli_epi32(hash, word_shift));
  }
  // Plain loads are twice as fast as the instruction that gathers.
  for (std::size_t i = 0; i < count; i += per_vector) {
#pragma GCC unroll 16
    for (std::size_t lane = 0; lane < per_vector; ++lane) words[i + lane] = m_grams[words[i + lane]];
  }

  // Each gram is named by the start of the first window that could hold it.
  std::array<std::uint32_t, chunk_length / stride + per_vector> grams;
  std::size_t gram_count = 0;
  auto places = _mm512_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60);
  for (std::size_t i = 0; i < count; i += per_vector) {
    const auto hash = _mm512_load_si512(&hashes[i]);
    const auto word = _mm512_load_si512(&words[i]);
    const auto both = _mm512_and_si512(_mm512_rorv_epi32(word, _mm512_srli_epi32(hash, bit_shifts[0])),
                                       _mm512_rorv_epi32(word, _mm512_srli_epi32(hash, bit_shifts[1])));
    const auto found = _mm512_test_epi32_mask(both, _mm512_set1_epi32(1));
    _mm512_storeu_si512(&grams[gram_count], _mm512_mask_compress_epi32(places, found, places));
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

[[REDCAUSE_WIDE]] inline void Sieve::confirm_bucket(const Bucket& bucket, std::string_view text, std::size_t gram,
                                                    std::vector<Hit>& hits) const {
  const auto bytes = _mm512_set1_epi64(load<std::int64_t>(text.data() + gram));
  unsigned equal = 0;
#pragma GCC unroll 2
  for (std::size_t lane = 0; lane < lanes; lane += 8) {
    const auto counted = _mm512_and_si512(bytes, _mm512_loadu_si512(&bucket.masks[lane]));
    equal |= unsigned{_mm512_cmpeq_epi64_mask(counted, _mm512_loadu_si512(&bucket.values[lane]))} << lane;
  }
  for (equal &= bucket.used; equal != 0; equal &= equal - 1)
    confirm(bucket.literals[_tzcnt_u32(equal)], text, gram, hits);
}

[[REDCAUSE_WIDE]] void Sieve::find_short(std::string_view text, std::size_t from, std::size_t to,
                                         std::vector<Hit>& hits) const {
  const auto* base = text.data() + from;
  const auto count = (to - from + vector_length - 1) / vector_length;
  alignas(vector_length) std::array<std::uint8_t, chunk_length + vector_length> pairs;
  for (std::size_t at = 0; at <= count * vector_length; at += vector_length) {
    const auto second = _mm512_or_si512(_mm512_loadu_si512(base + at + 1), _mm512_set1_epi8(0x20));
    _mm512_store_si512(&pairs[at],
                       _mm512_xor_si512(wide::look_up(pair_scramble.data(), _mm512_loadu_si512(base + at)), second));
  }

  for (const auto& group : m_groups) {
    const auto tables = group.allowed;  // A copy can stay in registers.
    alignas(vector_length) std::array<std::uint8_t, chunk_length> buckets;
    alignas(vector_length) std::array<__mmask64, chunk_length / vector_length> places;
    for (std::size_t i = 0; i < count; ++i) {
      auto allowed = wide::look_up(tables[0].data(), _mm512_loadu_si512(base + i * vector_length));
#pragma GCC unroll 4
      for (std::size_t at = 1; at < Literal::gram_length; ++at) {
        allowed = _mm512_and_si512(
            allowed, wide::look_up(tables[at].data(), _mm512_loadu_si512(&pairs[i * vector_length + at - 1])));
      }
      _mm512_store_si512(&buckets[i * vector_length], allowed);
      places[i] = _mm512_test_epi8_mask(allowed, allowed);
    }
    std::uint64_t vectors = 0;
    for (std::size_t i = 0; i < count; i += 8) {
      const auto some = _mm512_maskz_load_epi64(static_cast<__mmask8>(wide::first(count - i)), &places[i]);
      vectors |= std::uint64_t{_mm512_test_epi64_mask(some, some)} << i;
    }
    for (; vectors != 0; vectors &= vectors - 1) {
      for (auto bits = places[_tzcnt_u64(vectors)]; bits != 0; bits &= bits - 1) {
        const auto at = _tzcnt_u64(vectors) * vector_length + _tzcnt_u64(bits);
        for (unsigned numbers = buckets[at]; numbers != 0; numbers &= numbers - 1) {
          confirm_bucket(group.buckets[_tzcnt_u32(numbers)], text, from + at, hits);
        }
      }
    }
  }
}

void Sieve::find(std::string_view text, std::vector<Hit>& hits) const {
  for (std::size_t from = 0; from < text.size(); from += chunk_length) {
    const auto to = std::min(from + chunk_length, text.size());
    const auto earlier = std::ssize(hits);
    find_long(text, from, to, hits);
    find_short(text, from, to, hits);
    std::ranges::sort(hits.begin() + earlier, hits.end(), {}, &Hit::start);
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
