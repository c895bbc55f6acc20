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
  Hash signature = 0;
  /// Finer than the signature: it keeps a message's small numbers, and an opaque failure's neighbouring lines.
  Hash variant = 0;
  bool transient = false;  ///< Infrastructure trouble that a retry may cure.
  bool stops = false;      ///< The tool gave up here, so later tests never ran.
  bool nameless = false;   ///< A bare exit code, a missing log or the like, which equals no other failure.

  bool operator==(const Failure&) const = default;
};
BOOST_DESCRIBE_STRUCT(Failure, (),
                      (line, text, excerpt, pattern, kind, tier, subject, message, file, step, signature, variant,
                       transient, stops, nameless))

/// A pattern's id starts with its tool: "pytest" for "pytest.failed".
inline std::string_view tool_of(std::string_view pattern) {
  return pattern.substr(0, pattern.find('.'));
}

}  // namespace redcause
