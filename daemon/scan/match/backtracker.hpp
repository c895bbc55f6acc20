#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scan/match/byte_search.hpp"
#include "scan/match/syntax.hpp"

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
  class OpeningsBuilder;
  class Search;
  using StepIndex = std::uint32_t;

  /// Up to eight bytes, which are compared at once.
  struct Text {
    std::array<char, 8> bytes{};
    std::array<char, 8> masks{};  ///< Which bits of each count. A letter's case may not.
  };

  struct Step {
    enum class Does : std::uint8_t {
      text,
      byte,
      run,
      whole_run,
      lazy_run,
      fork,
      choice,
      open,
      close,
      assertion,
      last_byte,
      accept
    };

    Does does = Does::accept;
    Syntax::Is assertion{};
    StepIndex next = 0;
    StepIndex past_groups = 0;  ///< The same, for a search that captures nothing.
    StepIndex other = 0;        ///< A fork's second way, or the number of a choice or a group.
    ByteSet first;              ///< It fails before any other byte.
    Text text;
    ByteSet bytes;
    std::size_t least = 0;  ///< How many bytes it takes.
    std::size_t most = 0;
  };

  struct Choice {
    std::array<StepIndex, 8> options{};
    std::array<std::uint8_t, 256> admitted{};  ///< By the next byte, a bit for each option that can start with it.
    std::uint8_t all = 0;
  };

  std::vector<Step> m_steps;
  std::vector<Choice> m_choices;
  StepIndex m_entry = 0;
  std::unique_ptr<Openings> m_openings;  // Of the matches that are not anchored, if there are any.
};

}  // namespace redcause
