#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "scan/extract/steps.hpp"

namespace redcause {

/// The hash of an echo: a line that only says that something else failed. It ignores whatever follows "exit", "with
/// status" or "non-zero", such as the command's arguments.
Hash echo_hash(std::string_view text);

/// An alarm's own hash ignores its numbers. `any` identifies the line whatever its values, and `exact` includes them.
struct ValueHashes {
  Hash any, exact;
};
/// Nothing if it has no values.
std::optional<ValueHashes> value_hashes(const Alarm& alarm);

/// Marks as echoes the scan's alarms that lie in the reports of its causes, and notes the values of the others.
void mark_reports(Scan& scan);

/// Collects a log's alarming lines, whether or not a pattern makes a failure of them.
class Alarms {
public:
  /// How many different ones the failed steps may have.
  static constexpr std::size_t max_alarms = 10'000;

  using Matched = std::span<const CompiledPattern* const>;

  /// Only a job that may have failed needs more than the lines' hashes.
  Alarms(const Steps& steps, bool may_have_failed) : m_steps{steps}, m_keeps_lines{may_have_failed} {}

  /// Takes a line with the patterns that match it. `own_text` is the line without its stream's prefix.
  void take(const Line& line, std::string_view own_text, std::string_view stream, Matched matched);
  /// The log shows these lines to be harmless.
  void forget(LineNumber first, LineNumber last, std::string_view stream);
  /// Adds the alarms of the failed steps to the scan, and the hashes of all to its digest.
  void finish(Matcher& matcher, Scan& scan);

private:
  struct Seen {
    LineNumber line = 0;
    Hash hash = 0;
    std::int64_t counts = 0;
    int step = 0;
    bool echo = false;
    bool like_a_result = false;
  };
  /// The stretch of one stream in which a test that is about to pass has been printing.
  struct Quiet {
    LineNumber since = 0;
    int step = 0;
    bool started = false;  ///< The test's start was announced, rather than taken from the pass before.
  };

  void note_printed(Hash hash);
  void add(Seen seen, std::string_view text);
  void forget_output(const Quiet& quiet, LineNumber last, std::string_view stream);
  template <class Harmless>
  void forget_if(LineNumber first, LineNumber last, std::string_view stream, Harmless harmless);
  /// Keeps the first and last of each alarm in the steps that `counts`.
  template <class Counts>
  void thin_out(Counts counts);

  const Steps& m_steps;
  bool m_keeps_lines;
  std::unordered_set<Hash> m_printed;
  std::vector<Seen> m_seen;  // In order.
  std::unordered_map<Hash, std::string> m_texts;
  std::unordered_map<Hash, Quiet> m_quiet;  // By stream.
  int m_failed_step = -1;                   // The step that has just been marked as failed, until another begins.
  std::vector<int> m_overflowed;            // Steps.
};

}  // namespace redcause
