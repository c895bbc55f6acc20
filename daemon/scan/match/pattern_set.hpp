#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "scan/match/pattern.hpp"
#include "scan/match/prefilter.hpp"

namespace redcause {

/// Patterns ready for scanning. Immutable, and shared between threads.
class PatternSet {
public:
  /// Gives a prefilter that was compiled ahead for the same patterns.
  using Precompiled = Prefilter::Image (*)(Depth);

  explicit PatternSet(std::vector<Pattern> patterns, Precompiled precompiled = nullptr);

  /// In the order in which they act on a line: by role, then the most telling first.
  [[nodiscard]] const std::vector<Pattern>& patterns() const { return m_patterns; }
  [[nodiscard]] const Pattern& operator[](PatternIndex index) const { return m_patterns[index]; }
  /// The half-open range of the patterns with this role.
  [[nodiscard]] std::pair<PatternIndex, PatternIndex> with_role(Role role) const;
  [[nodiscard]] const Prefilter& prefilter(Depth depth) const;
  /// The patterns as JSON, without the places where they were written, and its hash.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Hash hash() const;

private:
  struct Lazy {
    std::once_flag once;
    std::unique_ptr<Prefilter> prefilter;
  };

  std::vector<Pattern> m_patterns;
  Precompiled m_precompiled;
  mutable std::array<Lazy, 3> m_prefilters;
  mutable std::once_flag m_hashed;
  mutable Hash m_hash = 0;
};

using SharedPatterns = std::shared_ptr<const PatternSet>;

}  // namespace redcause
