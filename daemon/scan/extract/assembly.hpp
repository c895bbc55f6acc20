// Turns what a scanner noted line by line into the finished scan.
#pragma once

#include <deque>
#include <vector>

#include "scan/extract/findings.hpp"
#include "scan/extract/steps.hpp"
#include "scan/extract/test_results.hpp"

namespace redcause {

/// What a scanner holds once it has taken the last line of a log.
struct Notes {
  Matcher& matcher;
  Depth depth;
  bool may_have_failed;  ///< If not, nothing is guessed.
  const Trace& trace;
  const Findings& findings;
  const Steps& steps;
  const TestResults& tests;
  const std::deque<LineNumber>& markers;  ///< Lines that must not be guessed, in order.
  std::vector<Candidate> recovered;       ///< Tests that passed when run again.
  std::vector<Candidate> set_aside;       ///< Causes that the log itself calls harmless.
  std::vector<Hash> printed;              ///< Alarming lines, in order.
};

/// Adds a candidate for each failure of the finding.
void add_candidates(const Findings::Finding& finding, std::vector<Candidate>& to);

/// Completes `scan`, which has its outcome, its rule's match and its lists of tests.
Scan assemble_scan(Scan scan, Notes notes);

}  // namespace redcause
