#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "scan/match/hyperscan.hpp"
#include "scan/match/pattern.hpp"

namespace redcause {

/// A pattern's index in its set.
using PatternIndex = std::uint32_t;

/// How much a scan finds out.
enum class Depth : std::uint8_t {
  failures,    ///< Enough to name the failures of a log whose outcome is not known otherwise.
  everything,  ///< Also what judging needs: the tests that passed, and the alarming lines of green logs.
  last_lines,  ///< Not for a whole log: what weighs the last lines of a failed step.
};

BOOST_DESCRIBE_ENUM(Depth, failures, everything, last_lines)

/// Finds, in one pass, the places where some pattern's required literal occurs. Immutable.
class Prefilter {
public:
  /// How many bytes past a text's end must be readable.
  static constexpr std::size_t padding = 64;

  /// What can be worked out when the program is built.
  struct Image {
    std::vector<Literal> literals;
    std::vector<std::vector<PatternIndex>> owners;  ///< By literal.
    std::vector<PatternIndex> unfiltered;           ///< Patterns with no literal, to be tried on every line.
    std::vector<PatternIndex> at_start;  ///< Those of them whose literals find every match but at a line's start.
    std::string_view database;           ///< Hyperscan's, if it was compiled ahead.
  };

  /// One thread's working memory.
  class Scratch {
  public:
    /// The result is in order of position, and lasts until the next call.
    const std::vector<Hit>& find(const Prefilter& prefilter, std::string_view text);

  private:
    Hyperscan::Scratch m_hyperscan;
    std::vector<Hit> m_hits;
  };

  static Image compile(const std::vector<Pattern>& patterns, Depth depth);
  explicit Prefilter(Image image);

  [[nodiscard]] const std::vector<PatternIndex>& owners(const Hit& hit) const { return m_image.owners[hit.literal]; }
  /// The patterns that may match a line with these hits, in the set's order. The result may be a view of `room`.
  std::span<const PatternIndex> find_suspects(std::span<const Hit> hits, std::vector<PatternIndex>& room) const {
    if (hits.empty()) return unfiltered();
    return hits.size() == 1 && unfiltered().empty() ? owners(hits.front()) : merge_owners(hits, room);
  }
  /// Whether a suspect can only match at the start of a line with these hits.
  [[nodiscard]] bool only_at_start(PatternIndex suspect, std::span<const Hit> hits) const;
  [[nodiscard]] const std::vector<PatternIndex>& unfiltered() const { return m_image.unfiltered; }

private:
  const std::vector<PatternIndex>& merge_owners(std::span<const Hit> hits, std::vector<PatternIndex>& to) const;

  Image m_image;
  std::unique_ptr<Hyperscan> m_hyperscan;  // Unless there are no literals.
};

BOOST_DESCRIBE_STRUCT(Prefilter::Image, (), (literals, owners, unfiltered, at_start))

}  // namespace redcause
