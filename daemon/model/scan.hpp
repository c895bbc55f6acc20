// What one pass over one log found. It depends only on the log and the pattern set, and outlives the log.
#pragma once

#include <string>
#include <vector>

#include "model/failure.hpp"

namespace redcause {

/// A line that matched a failure pattern. Whether it is a failure is settled when the run has ended.
struct Candidate {
  Failure failure;
  int step = 0;
  int priority = 0;
  bool yielded = false;       ///< A more specific failure lies inside it.
  LineNumber first_seen = 0;  ///< The earliest line that mentions it; stable while the log grows.
  LineNumber body_end = 0;    ///< The last line of its step that names a cause, or that may start its inner failure.
};
BOOST_DESCRIBE_STRUCT(Candidate, (), (failure, step, priority, yielded, first_seen, body_end))

/// An informative line near the end of a failed step.
struct Guess {
  LineNumber line = 0;
  int alarm = 0;  ///< The weight of the signs of failure in it.
  Hash hash = 0;  ///< Of the masked line.
};
BOOST_DESCRIBE_STRUCT(Guess, (), (line, alarm, hash))

/// The end of a step that failed, or of the last step if the log marks none.
struct Ending {
  int step = 0;
  std::string name;
  LineNumber last = 0;
  std::vector<std::string> lines;  ///< Those up to `last`.
  std::vector<Guess> guesses;
  std::vector<Candidate> fallbacks;  ///< The guesses that have the shape of some tool's error.
};
BOOST_DESCRIBE_STRUCT(Ending, (), (step, name, last, lines, guesses, fallbacks))

/// An alarming line of a failed step, outside any test that passed. It stands for all lines with its hash.
struct Alarm {
  LineNumber line = 0;
  LineNumber last = 0;      ///< Of the last such line, if there are several.
  Hash hash = 0;            ///< As `Digest::printed` has it.
  std::int64_t counts = 0;  ///< How many failures it counts, if it is a tool's totals.
  bool echo = false;        ///< It only says that something else failed.
  std::string text;         ///< Only the first and last few hundred alarms keep theirs.
};
BOOST_DESCRIBE_STRUCT(Alarm, (), (line, last, hash, counts, echo, text))

/// Stands for a count of failures among the hashes that a run printed.
inline Hash count_hash(std::int64_t failures) {
  return hash_of(failures, hash_of("failures"));
}

/// A point that a job reached.
struct Stage {
  enum class Is : std::uint8_t {
    step,
    command,  ///< Also a task, a module or a suite.
    test,     ///< The last of a row of tests that passed.
    totals,   ///< A runner's count of its tests.
  };
  BOOST_DESCRIBE_NESTED_ENUM(Is, step, command, test, totals)

  Is is = Is::step;
  LineNumber line = 0;
  Hash hash = 0;  ///< As `Digest::printed` has it, or for a test `Digest::passed`.
  std::string name;
  std::int64_t tests = 0;  ///< Of totals.
};
BOOST_DESCRIBE_STRUCT(Stage, (), (is, line, hash, name, tests))

/// How far a job got.
struct Reach {
  std::vector<Stage> stages;  ///< The last ones, in order.
  std::int64_t totals = 0;    ///< How many times a runner counted its tests.
  std::int64_t tests = 0;     ///< The sum of those counts.
  bool went_on = false;       ///< A test passed after one had failed.
  bool recorded = false;      ///< False in a scan that did not look for any of this.
};
BOOST_DESCRIBE_STRUCT(Reach, (), (stages, totals, tests, went_on, recorded))

/// Sorted hashes. Judging reads these for many runs, so they are kept apart from the candidates.
struct Digest {
  std::vector<Hash> printed;  ///< Candidates' signatures and alarming lines: noise, if the run was green.
  std::vector<Hash> passed;   ///< Tests, by `test_key`.
  std::vector<Hash> skipped;
  std::vector<Hash> listing;  ///< Tools that named the tests that they passed.

  /// Sorts each list and removes repeats.
  void normalise();
};
BOOST_DESCRIBE_STRUCT(Digest, (), (printed, passed, skipped, listing))

/// What the log itself says of the job. A job can print anything, so a run's conclusion overrules it.
enum class Outcome : std::uint8_t { unstated, passed, failed };
BOOST_DESCRIBE_ENUM(Outcome, unstated, passed, failed)

struct Scan {
  Outcome outcome = Outcome::unstated;
  LineNumber lines = 0;
  std::vector<Candidate> candidates;  ///< In the log's order.
  std::vector<Failure> rule_match;    ///< The winner of a `[[rule]]` set, if any.
  std::vector<Ending> endings;
  std::vector<Failure> recovered;  ///< Tests that passed when run again.
  bool stopped_early = false;      ///< The test runner gave up after a failure.
  bool repeated = false;           ///< A test failed more than once, or the runner reruns those that fail.
  std::string running;             ///< The test that had started and not ended when its step failed.
  std::string cut;                 ///< Which limit the log passed, if any. A failure may then be missing.
  std::vector<Alarm> alarms;       ///< In the log's order.
  bool more_alarms = false;        ///< There were too many to keep.
  Reach reach;
  Digest digest;
};
BOOST_DESCRIBE_STRUCT(Scan, (),
                      (outcome, lines, candidates, rule_match, endings, recovered, stopped_early, repeated, running,
                       cut, alarms, more_alarms, reach))

/// The parts of a test's name: "tests/a.py::Suite::test_x[1]" gives tests, a, py, Suite, test_x[1].
std::vector<std::string_view> name_parts(std::string_view test);

/// Hashes only the last part, since a runner often qualifies a passing and a failing test differently.
Hash test_key(std::string_view test);

}  // namespace redcause
