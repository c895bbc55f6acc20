#pragma once

#include <cstdint>
#include <string>

#include <boost/describe/class.hpp>

#include "base/enums.hpp"
#include "base/hash.hpp"

namespace redcause {

/// Counts from 1. Only LF ends a line.
using LineNumber = std::int64_t;

enum class Kind : std::uint8_t {
  error,
  test,
  compile,
  link,
  lint,
  conflict,
  compatibility,
  dependency,
  crash,
  timeout,
  infra,
  opaque
};
BOOST_DESCRIBE_ENUM(Kind, error, test, compile, link, lint, conflict, compatibility, dependency, crash, timeout, infra,
                    opaque)

/// How much a line explains. A step's failures come from its best tier.
enum class Tier : std::uint8_t {
  cause,    ///< A tool names what is wrong.
  symptom,  ///< An error that passing runs print too, or that may only echo another.
  wrapper,  ///< Says only that something else failed.
};
BOOST_DESCRIBE_ENUM(Tier, cause, symptom, wrapper)

struct Excerpt {
  static constexpr LineNumber max_lines = 30;

  LineNumber first = 0;
  LineNumber last = 0;
  std::string text;

  bool operator==(const Excerpt&) const = default;
};
BOOST_DESCRIBE_STRUCT(Excerpt, (), (first, last, text))

/// All text is printable UTF-8. An empty string stands for "none".
struct Failure {
  LineNumber line = 0;
  std::string text;
  Excerpt excerpt;
  std::string pattern;
  Kind kind = Kind::error;
  Tier tier = Tier::cause;
  std::string subject;
  std::string message;
  std::string file;
  std::string step;
  std::string stream;  ///< The task or container that printed it, as a wrapper's prefix names it.
  std::string suite;   ///< The test's suite or project, where the subject leaves that out.
  /// Where a test's report points into its own or the failing file, as "cart_test.go:12,15". Set with `details`.
  std::string position;
  /// Coarse, for counting its history: what failed, where, and its message without the values.
  Hash signature = 0;
  /// Finer than the signature: it keeps a message's small numbers, and an opaque failure's neighbouring lines.
  Hash variant = 0;
  /// Exact, for excusing it. `likeness` compares two. Set when a run's failures are selected.
  Hash details = 0;
  /// Its signature before selecting added its place, which a ruling may name.
  Hash former_signature = 0;
  /// Of a test's message past its first line, and the telling lines that the excerpt has no room for.
  Hash beyond_excerpt = 0;
  bool transient = false;  ///< Infrastructure trouble that a retry may cure.
  bool stops = false;      ///< The tool gave up here, so later tests never ran.
  bool nameless = false;   ///< A bare exit code, a missing log or the like, which equals no other failure.

  bool operator==(const Failure&) const = default;
};
BOOST_DESCRIBE_STRUCT(Failure, (),
                      (line, text, excerpt, pattern, kind, tier, subject, message, file, step, stream, suite, position,
                       signature, variant, details, former_signature, beyond_excerpt, transient, stops, nameless))

/// Whether a ruling or a link that gives this hash is about the failure.
inline bool is_named_by(const Failure& failure, Hash name) {
  return name != 0 && (name == failure.signature || name == failure.details || name == failure.former_signature);
}

/// How alike two failures with one signature are; the least first.
enum class Likeness : std::uint8_t {
  other_wording,  ///< Their diffs, assertions or causes say different things.
  other_values,   ///< They differ only in numbers, such as a result or a status code.
  same,
};

/// The upper half of `details` stands for the wording, and the lower half for the values.
constexpr Hash details_of(Hash wording, Hash values) {
  constexpr Hash lower_half = 0xFFFF'FFFF;
  return (wording & ~lower_half) | (values & lower_half);
}

constexpr Likeness likeness(Hash details, Hash other) {
  if (details == other) return Likeness::same;
  return details_of(details, 0) == details_of(other, 0) ? Likeness::other_values : Likeness::other_wording;
}

/// A pattern's id starts with its tool: "pytest" for "pytest.failed".
inline std::string_view tool_of(std::string_view pattern) {
  return pattern.substr(0, pattern.find('.'));
}

}  // namespace redcause
