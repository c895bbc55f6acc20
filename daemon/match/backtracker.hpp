#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "match/syntax.hpp"

namespace redcause {

/// Gives RE2's answer on easy texts, and gives up on the others after work in proportion to their length.
/// Most lines are easy, and on those it is several times as fast as RE2, with next to nothing to compile.
class Backtracker {
public:
  enum class Answer : std::uint8_t { no, yes, unknown };

  struct Result {
    Answer answer = Answer::unknown;
    std::ptrdiff_t work = 0;  ///< Roughly in nanoseconds.
  };

  /// Nothing if the regex is not known exactly, is large, or loops over what may be empty.
  static std::optional<Backtracker> of(const ParsedRegex& regex);

  /// The bytes that a match can start with.
  [[nodiscard]] const ByteSet& first_bytes() const { return m_steps[m_entry].first; }
  /// Finds the first match that starts from `from` to `last`. `groups` is empty, or takes the match and every group.
  Result search(std::string_view text, std::size_t from, std::size_t last, std::span<std::string_view> groups) const;

private:
  class Builder;
  class Search;
  using StepIndex = std::uint32_t;

  struct Step {
    enum class Does : std::uint8_t { text, run, lazy_run, fork, open, close, assertion, accept };

    Does does = Does::accept;
    Syntax::Is assertion{};
    StepIndex next = 0;
    StepIndex other = 0;  ///< A fork's second choice, or the number of a group.
    ByteSet first;        ///< It fails before any other byte.
    std::string text;     ///< For a run, the only byte that ends it, if there is just one.
    ByteSet bytes;
    std::size_t least = 0;
    std::size_t most = 0;
  };

  std::vector<Step> m_steps;
  StepIndex m_entry = 0;
};

}  // namespace redcause
