// One run of the command, and what it shows of a failure.
#pragma once

#include "adapters/experiment/process.hpp"
#include "model/scan.hpp"
#include "scan/match/matcher.hpp"

namespace redcause {

enum class TrialOutcome : std::uint8_t {
  same,           ///< It failed, with the same details.
  other_details,  ///< The same test or check failed in another way.
  passed,         ///< The output names the test as passed.
  absent,         ///< The command passed, or went on past that point, without naming it.
  unreached,      ///< The run stopped before it, skipped it or replayed an old result.
};

struct Trial {
  /// Scans the output.
  Trial(Matcher& matcher, const ProcessResult& result);

  [[nodiscard]] TrialOutcome outcome(const Failure& failure) const;

  bool passed;
  Seconds took;
  std::string log;  ///< Redacted.
  Scan scan;
  std::vector<Failure> failures;
  /// Why its failures may be due to the way that it was run. Ends the sentence "The run at the base ...".
  std::string doubt;
  bool leaked = false;       ///< The doubt is that the checkout's own code got into it.
  std::string missing_file;  ///< As `find_missing_file` gives it.

private:
  [[nodiscard]] bool names_as_passed(std::string_view test) const;
  [[nodiscard]] bool went_past(const Failure& failure) const;
};

/// Whether a runner would name it when it passes.
bool is_test(const Failure& failure);
/// Whether both are of one test, or are one error, whatever their details.
bool same_subject(const Failure& a, const Failure& b);

}  // namespace redcause
