#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/describe/class.hpp>

#include "scan/match/syntax.hpp"

namespace redcause {

/// What a regex demands straight after a literal. It rules out most occurrences of a common one, such as "://".
struct Sequel {
  ByteSet run;  ///< At least `least` of these follow,
  std::uint32_t least = 0;
  ByteSet then;  ///< and after all of them comes one of these.

  [[nodiscard]] bool may_start(std::string_view text) const;

  auto operator<=>(const Sequel&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};
BOOST_DESCRIBE_STRUCT(Sequel, (), (run, least, then))

struct Literal {
  /// Hyperscan looks first at a window of this many bytes. It is chosen by its grams, which are shorter pieces.
  static constexpr std::size_t window_length = 8;
  static constexpr std::size_t gram_length = 5;

  std::string text;  ///< In lower case if `caseless`.
  bool caseless = false;
  std::uint32_t window = 0;      ///< Where the rarest window or gram starts.
  std::optional<Sequel> sequel;  ///< Only short literals keep theirs.

  [[nodiscard]] bool has_whole_window() const { return !caseless && text.size() >= window_length; }
  /// Whether it starts at `start`, which may be past the end, and its sequel may follow on the same line.
  [[nodiscard]] bool occurs_at(std::string_view in, std::size_t start) const;

  auto operator<=>(const Literal&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};
BOOST_DESCRIBE_STRUCT(Literal, (), (text, caseless, window, sequel))

/// One occurrence of one of a list of literals.
struct Hit {
  std::uint32_t start;
  std::uint32_t literal;

  bool operator==(const Hit&) const = default;
};

/// Literals of which every match of a valid regex holds at least one, chosen to be rare in logs.
/// Empty if there are none. RE2's own FilteredRE2 folds case, and "FAIL" is far rarer than "fail".
std::vector<Literal> required_literals(std::string_view regex);
/// The same for the alternatives that are not anchored to the start.
std::vector<Literal> required_floating_literals(std::string_view regex);

/// A few rare bytes, all of which every match holds.
std::string required_bytes(const Syntax& regex);

}  // namespace redcause
