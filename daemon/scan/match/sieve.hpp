#pragma once

#include <array>
#include <bitset>
#include <span>
#include <vector>

#include "scan/match/literals.hpp"

namespace redcause {

/// Finds many literals at once with AVX-512. On logs it is several times as fast as Hyperscan, which has to look up
/// every position once a set is large, and it is ready a hundred times sooner.
///
/// A literal with a whole window covers one of every fourth position with a gram, so only those are looked up, in a
/// Bloom filter. The other literals are few, and are found 64 positions at a time with byte shuffles: of the
/// gram's first byte, and of a hash of each pair of its bytes.
class Sieve {
public:
  /// How many bytes past a text's end must be readable.
  static constexpr std::size_t padding = 192;

  /// Whether this processor can run it, and it would be quick for these literals.
  static bool suits(std::span<const Literal> literals);
  /// The literals must outlive it.
  explicit Sieve(std::span<const Literal> literals);

  /// Appends every occurrence, in nearly the order of the text.
  void find(std::string_view text, std::vector<Hit>& hits) const;

private:
  static constexpr std::size_t lanes = 16;

  /// Literals that the shuffles cannot tell apart. Each has the bytes from its gram on, and which bits of them count.
  struct Bucket {
    std::array<std::uint64_t, lanes> values{}, masks{};
    std::array<std::uint32_t, lanes> literals{};
    std::uint16_t used = 0;  ///< A bit for each lane.
  };
  struct alignas(64) Group {
    /// A bit for each bucket that allows a value: of the gram's first byte, and then of the hash of each pair.
    std::array<std::array<std::uint8_t, 128>, Literal::gram_length> allowed{};
    std::array<Bucket, 8> buckets;
  };
  struct Window {
    std::uint64_t bytes = 0;
    std::uint32_t literal = 0;
    std::uint32_t next = 0;  ///< The next with the same slot, or 0.
  };

  void add_long(std::uint32_t literal);
  void add_short(std::uint32_t literal, std::size_t bucket_number);
  void find_long(std::string_view text, std::size_t from, std::size_t to, std::vector<Hit>& hits) const;
  void find_short(std::string_view text, std::size_t from, std::size_t to, std::vector<Hit>& hits) const;
  void confirm_bucket(const Bucket& bucket, std::string_view text, std::size_t gram, std::vector<Hit>& hits) const;
  void confirm(std::uint32_t literal, std::string_view text, std::size_t window, std::vector<Hit>& hits) const;

  std::span<const Literal> m_literals;
  std::vector<Group> m_groups;
  std::array<std::uint32_t, 1U << 12U> m_grams{};
  std::bitset<1U << 16U> m_any_window;
  std::array<std::uint16_t, 1U << 12U> m_slots{};  // Each is the first of a chain of windows, or 0.
  std::vector<Window> m_windows{Window{}};
};

}  // namespace redcause
