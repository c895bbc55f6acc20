#pragma once

#include <deque>
#include <unordered_set>

#include "scan/extract/reading.hpp"

namespace redcause {

/// Stands for the number of tests that a run reported, among the hashes that it printed.
inline Hash test_count_hash(std::int64_t tests) {
  return hash_of(tests, hash_of("tests"));
}

/// Notes how far a job gets: its steps, the commands and suites in them, and its tests.
class Stages {
public:
  void begin_step(std::string_view name, bool epilogue, LineNumber line);
  /// For a match of a pattern with the role `stage`. One that has no subject may be a runner's totals.
  void reach(const Reading& marker, std::string_view text, std::string_view stream, bool after_a_failure);
  void pass_test(std::string_view test, LineNumber line, bool after_a_failure);
  /// Sets the scan's reach, and adds the stages' hashes to its digest.
  void finish(Scan& scan);

private:
  void add_work(Stage::Is is, LineNumber line, std::string name);
  void add_totals(std::string_view text, LineNumber line);
  void add(Stage stage);

  bool m_in_epilogue = false;
  LineNumber m_last_totals = 0;
  std::deque<Stage> m_stages;
  std::unordered_set<Hash> m_hashes;
  Reach m_reach{.recorded = true};
};

}  // namespace redcause
