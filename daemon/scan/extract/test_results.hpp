#pragma once

#include <optional>
#include <string>
#include <unordered_set>

#include "scan/extract/reading.hpp"

namespace redcause {

/// Follows which test is running, and which have passed, been skipped or failed.
class TestResults {
public:
  void start(const CompiledPattern& compiled, const Line& line);
  void stop() { m_started_by = nullptr; }
  [[nodiscard]] bool is_running() const { return m_started_by != nullptr; }
  /// The name of the test in progress, or nothing. Most are never asked for, so a name is only parsed here.
  [[nodiscard]] std::string running() const;
  /// The same, unless this line is further from the start than its pattern's `lines`.
  [[nodiscard]] std::string running_at(LineNumber line) const;
  [[nodiscard]] LineNumber started_at() const { return is_running() ? m_start_line : 0; }
  /// Where the test in progress started, if this tool started it. Otherwise 0.
  [[nodiscard]] LineNumber running_since(std::string_view tool) const;
  /// Where the test in progress started, if its runner gives every test a result. Otherwise 0.
  [[nodiscard]] LineNumber awaited_since() const;

  /// With no name, any failed test may run again, until one passes that had not failed.
  void announce_rerun(std::string_view test);
  void end_rerun() { m_rerunning_all = false; }
  void cancel_reruns() { m_to_rerun.clear(); }
  /// Unless `will_rerun`, the failure ends any rerun announced for the test.
  void failed(std::string_view test, bool will_rerun = false);
  [[nodiscard]] bool any_failed() const { return !m_failed.empty(); }
  /// Returns true if this pass is a rerun of a test that failed.
  bool passed(std::string_view test);
  static void record(Role result, std::string_view tool, std::string_view test, Digest& digest);

private:
  [[nodiscard]] Reading start_line() const;

  const CompiledPattern* m_started_by = nullptr;
  std::string m_start_text;
  LineNumber m_start_line = 0;

  std::unordered_set<Hash> m_failed;
  std::unordered_set<Hash> m_to_rerun;
  bool m_rerunning_all = false;
};

/// Whether two names may be one test's: the parts of one end the other.
bool same_test(std::string_view a, std::string_view b);

}  // namespace redcause
