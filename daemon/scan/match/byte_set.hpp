#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <string>

namespace redcause {

/// Unlike std::bitset, it can list its members quickly.
class ByteSet {
  template <class Combine>
  [[nodiscard]] constexpr ByteSet combined(ByteSet other, Combine combine) const {
    for (std::size_t i = 0; i < m_words.size(); ++i) other.m_words[i] = combine(m_words[i], other.m_words[i]);
    return other;
  }

public:
  using Words = std::array<std::uint64_t, 4>;

  constexpr ByteSet() = default;
  constexpr explicit ByteSet(char only) { add(static_cast<unsigned char>(only)); }
  constexpr explicit ByteSet(std::string_view bytes) {
    for (const char byte : bytes) add(static_cast<unsigned char>(byte));
  }
  /// From `first` to `last`, both included.
  constexpr ByteSet(char first, char last) {
    for (unsigned byte = static_cast<unsigned char>(first); byte <= static_cast<unsigned char>(last); ++byte) add(byte);
  }

  [[nodiscard]] constexpr bool contains(char c) const {
    const auto byte = static_cast<unsigned char>(c);
    return ((m_words[byte / 64] >> (byte % 64U)) & 1U) != 0;
  }

  /// Counts no further than `most` + 1.
  [[nodiscard]] constexpr std::size_t count_to(std::size_t most) const {
    std::size_t count = 0;
    for (auto word : m_words) {
      for (; word != 0 && count <= most; word &= word - 1) ++count;
    }
    return count;
  }
  [[nodiscard]] constexpr bool is_single() const { return count_to(1) == 1; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t i = 0; i < m_words.size(); ++i) {
      for (auto word = m_words[i]; word != 0; word &= word - 1) {
        visit(static_cast<char>(64 * i + static_cast<std::size_t>(std::countr_zero(word))));
      }
    }
  }

  [[nodiscard]] std::string members() const {
    std::string text;
    for_each([&](char byte) { text += byte; });
    return text;
  }

  /// With the other case of each ASCII letter.
  [[nodiscard]] constexpr ByteSet in_both_cases() const {
    auto both = *this;
    const auto letters = (m_words[1] | m_words[1] >> 32U) & 0x07FFFFFEU;
    both.m_words[1] |= letters | letters << 32U;
    return both;
  }

  constexpr ByteSet operator|(const ByteSet& other) const { return combined(other, std::bit_or{}); }
  constexpr ByteSet operator&(const ByteSet& other) const { return combined(other, std::bit_and{}); }
  constexpr ByteSet operator~() const {
    return combined(*this, [](std::uint64_t word, std::uint64_t) { return ~word; });
  }
  constexpr auto operator<=>(const ByteSet&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm

private:
  constexpr void add(unsigned byte) { m_words[byte / 64] |= std::uint64_t{1} << (byte % 64); }

  Words m_words{};
};

}  // namespace redcause
