// The lines on which CI systems mark their steps, and test runners give their results and durations.
#pragma once

#include <functional>

#include "model/timing.hpp"

namespace redcause {

enum class Meaning : std::uint8_t {
  step,          ///< A step starts.
  step_name,     ///< It names a step that started with no name.
  step_end,      ///< The step ends.
  start,         ///< A test or class starts.
  test,          ///< A test has ended; with no name, the one that started.
  phase,         ///< A part of a test's time, from a report that may repeat what was printed.
  pending_test,  ///< A test whose suite is named after it.
  group,         ///< A class or suite has ended; with neither, the class that started.
  total,         ///< A test runner has ended.
  outer_total,   ///< A tool that starts test runners has ended.
  recap,         ///< The results that follow repeat earlier ones.
  recap_end,
};

/// Views of the line, empty where it does not say.
struct TimedLine {
  std::string_view tool;
  Meaning meaning = Meaning::test;
  std::string_view name;  ///< In two parts if `owner` does not start it already.
  std::string_view owner;
  std::string_view suite;
  std::string_view took;
  std::string_view at;  ///< Seconds since 1970.
  bool joins_owner = false;
};

/// Passes on each reading of a cleaned line. Most lines have none, and cost a few comparisons.
void read_timed_line(std::string_view text, const std::function<void(const TimedLine&)>& visit);

}  // namespace redcause
