// Where one log's time went. It depends only on the log.
#pragma once

#include "model/failure.hpp"

namespace redcause {

using Millis = std::int64_t;

constexpr Millis one_second = 1000;
constexpr Millis one_minute = 60 * one_second;

/// A `pause` is a stretch with no output, and is named by the line before it.
enum class Level : std::uint8_t { step, suite, class_, test, pause };  // NOLINT(readability-identifier-naming)
BOOST_DESCRIBE_ENUM(Level, step, suite, class_, test, pause)

struct Span {
  Level level = Level::test;
  std::string name;
  Millis millis = 0;
  LineNumber line = 0;
  int times = 1;           ///< How often it ran; `millis` is the sum.
  bool estimated = false;  ///< From the gaps between timestamps, which buffered output distorts.

  [[nodiscard]] Millis each() const { return millis / times; }
};
BOOST_DESCRIBE_STRUCT(Span, (), (level, name, millis, line, times, estimated))

/// How a step with timestamped lines ended, which tells a hang from a job that ran out of time.
struct Pace {
  LineNumber first = 0;
  LineNumber last = 0;
  Millis quiet = 0;          ///< The silence that it ended with.
  Millis idle = 0;           ///< How long before its end the last test finished, or 0 if none did.
  Millis longest_quiet = 0;  ///< These two are of the stretches before.
  Millis longest_idle = 0;
};
BOOST_DESCRIBE_STRUCT(Pace, (), (first, last, quiet, idle, longest_quiet, longest_idle))

struct Timing {
  Millis total = 0;
  Millis ended_at = 0;      ///< The last line's timestamp, if it has a date.
  Millis floor = 0;         ///< Tests quicker than this were left out.
  std::vector<Span> spans;  ///< By level, and then the longest first.
  std::vector<Pace> paces;  ///< In the log's order.
};
BOOST_DESCRIBE_STRUCT(Timing, (), (total, ended_at, floor, spans, paces))

}  // namespace redcause
