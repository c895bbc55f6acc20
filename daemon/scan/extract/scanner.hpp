#pragma once

#include <deque>
#include <map>
#include <optional>

#include "scan/extract/alarms.hpp"
#include "scan/extract/findings.hpp"
#include "scan/extract/regions.hpp"
#include "scan/extract/rule_match.hpp"
#include "scan/extract/stages.hpp"
#include "scan/extract/steps.hpp"
#include "scan/extract/test_results.hpp"

namespace redcause {

inline std::string_view name_of_stream(const SharedStream& stream) {
  return stream ? std::string_view{stream->name()} : "";
}

/// Scans one log as it is read or as it grows. Use it on its matcher's thread.
class Scanner final : private LineScanner::Sink {
public:
  struct Options {
    Depth depth = Depth::everything;
    bool may_have_failed = true;  ///< If not, nothing is guessed.
    LineScanner::Recorder recorder;
    Trace trace;
    std::size_t reach = LineScanner::reach;  ///< With less, patterns that look far back may miss.
  };

  Scanner(Matcher& matcher, Options options);
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  ~Scanner() = default;

  void feed(std::string_view bytes);
  /// Failures seen since the last call. Later lines may yet show them to be harmless.
  std::vector<Failure> tentative_failures() { return m_findings.announce(); }
  /// How many of the bytes fed belong to a line that has not ended.
  [[nodiscard]] std::uint64_t pending() const { return m_lines.assembler().pending(); }
  /// Why the text recorded so far is not the whole log, if it is not.
  [[nodiscard]] std::string_view lost_text() const {
    return m_lines.assembler().cut_a_line() ? "a line is longer than 1 MiB" : "";
  }
  /// Call once.
  Scan finish();

  /// For a scanner that only records and announces: frees what only `finish` needs, which may then not be called.
  void forget_findings();
  /// In place of `finish`, records the last line. Returns why the recorded text is not the whole log, if it is not.
  std::string_view finish_recording();

private:
  /// Lines that are not the job's output, such as an echoed script.
  struct Muted {
    const CompiledPattern* by = nullptr;
    LineNumber until = 0;
    std::optional<std::string> unconfirmed_step;
    SharedStream stream;
  };

  void on_line(const Line& whole, std::span<const PatternIndex> suspects) override;
  [[nodiscard]] bool wants_every_line() const override;

  bool is_muted(const Line& whole);
  /// Sets the line's stream and the patterns that match it. Returns it without that stream's prefix.
  Line match(const Line& whole, std::span<const PatternIndex> suspects);
  [[nodiscard]] Reading read(const CompiledPattern& compiled, const Line& line);
  TestResults& tests_of(const SharedStream& stream) { return stream ? m_tests_of_streams[stream] : m_tests; }
  TestResults& tests() { return tests_of(m_stream); }
  [[nodiscard]] const TestResults& last_to_start() const;
  /// Whether the current line can speak for the finding, which it cannot for another stream's.
  [[nodiscard]] bool in_reach(const Findings::Finding& finding) const;
  [[nodiscard]] bool matters(Role role) const;
  [[nodiscard]] bool line_is(Role role) const;
  /// Each returns true if later patterns of the same role need not be tried on the line.
  bool on_marker(const CompiledPattern& compiled, const Line& line);
  bool on_failure(const CompiledPattern& compiled, const Line& line);
  bool on_test_result(const CompiledPattern& compiled, const Line& line);
  void on_closed(const Findings::Finding& finding);
  void begin_step(std::string name, bool epilogue);
  // These are in recovery.cpp.
  void recover(const Reading& marker);
  void recover_regions(const Reading& marker);
  void recover_by_attempts(const Reading& totals);
  void recover_test(const std::string& test, LineNumber line);
  void recover_earlier_run(const Reading& totals);
  void set_aside(const std::vector<Findings::Finding>& dropped);

  void note_marker(LineNumber line);
  void note_printed(Hash hash);
  void note_step_tail();

  Matcher& m_matcher;
  Depth m_depth;
  bool m_may_have_failed;
  Trace m_trace;
  LineScanner m_lines;
  Findings m_findings;
  Steps m_steps;
  Alarms m_alarms{m_steps, m_may_have_failed};
  Stages m_stages;
  TestResults m_tests;
  RuleMatch m_rules;
  Regions m_regions;
  Streams m_streams;
  SharedStream m_stream;  // The current line's.
  std::map<SharedStream, TestResults> m_tests_of_streams;

  Muted m_muted;
  int m_stops = 0;        // Signs that a runner gave up, less those that it has taken back.
  int m_cleared_in = -1;  // The step in which room was last made for more findings.
  LineNumber m_attempts_counted_to = 0;
  std::ptrdiff_t m_returns_in_first_line = 0;
  std::deque<LineNumber> m_markers;  // In order.
  std::vector<const CompiledPattern*> m_matched;
  std::vector<Findings::Finding> m_retried;  // What earlier attempts of a command in this step printed.
  std::vector<Candidate> m_recovered;
  std::vector<Candidate> m_set_aside;
  std::vector<Hash> m_printed;  // In order.
  Scan m_scan;
};

/// Scans a log that is all in memory.
Scan scan_text(Matcher& matcher, std::string_view text, Scanner::Options options = {});

}  // namespace redcause
