#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "match/pattern.hpp"

struct hs_database;
struct hs_scratch;

namespace redcause {

/// A pattern's index in its set.
using PatternIndex = std::uint32_t;

/// How much a scan finds out.
enum class Depth : std::uint8_t {
  failures,    ///< Enough to name a log's failures.
  everything,  ///< Also what judging needs: the tests that passed, and the alarming lines of green logs.
};

BOOST_DESCRIBE_ENUM(Depth, failures, everything)

/// Finds, in one pass, the places where some pattern's required literal occurs. Immutable.
class Prefilter {
public:
  /// The compiled form, which loads hundreds of times faster than it compiles.
  struct Image {
    std::string database;
    std::vector<std::vector<PatternIndex>> owners;  ///< By literal.
    std::vector<PatternIndex> unfiltered;           ///< Patterns with no literal, to be tried on every line.
  };

  struct Hit {
    std::uint32_t end;
    std::uint32_t literal;
  };

  /// One thread's working memory.
  class Scratch {
  public:
    /// The result is in order of position, and lasts until the next call.
    const std::vector<Hit>& find(const Prefilter& prefilter, std::string_view text);

  private:
    struct Free {
      void operator()(hs_scratch* scratch) const;
    };
    std::unique_ptr<hs_scratch, Free> m_scratch;
    const Prefilter* m_sized_for = nullptr;
    std::vector<Hit> m_hits;
  };

  static Image compile(const std::vector<Pattern>& patterns, Depth depth);
  explicit Prefilter(Image image);

  [[nodiscard]] const std::vector<PatternIndex>& owners(const Hit& hit) const { return m_image.owners[hit.literal]; }
  [[nodiscard]] const std::vector<PatternIndex>& unfiltered() const { return m_image.unfiltered; }

private:
  struct Free {
    void operator()(hs_database* database) const;
  };
  Image m_image;
  std::unique_ptr<hs_database, Free> m_database;
};

BOOST_DESCRIBE_STRUCT(Prefilter::Image, (), (owners, unfiltered))

}  // namespace redcause
