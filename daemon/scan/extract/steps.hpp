#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/scan.hpp"
#include "scan/match/line_scanner.hpp"

namespace redcause {

/// Follows a log's steps by their markers, and keeps the last lines of those that failed.
class Steps {
public:
  static constexpr std::size_t max_failed_steps = 100;

  struct Tail {
    static constexpr LineNumber max_lines = 120;

    int step = 0;
    std::string name;
    LineNumber first = 1;  ///< Where the step's output starts.
    LineNumber last = 0;
    std::string text;  ///< Whole lines, up to `last`.
  };

  /// In each call, `behind` ends just before the marker.
  void begin(std::string name, bool epilogue, LookBack behind);
  /// The step's script was echoed up to this line.
  void start_output(LineNumber line) { m_current.first = line; }
  /// An error annotation, which fails the step if the step ends with it.
  void annotate(LineNumber line) { m_annotated = line; }
  void fail(LookBack behind);
  /// Straight after `fail`, it forgives that failure.
  void pass(LookBack behind);
  /// A marker of the whole job's end. `Outcome::unstated` means that it passed unless a step failed.
  void end_job(Outcome outcome, LookBack behind);
  void note_cause() { m_has_cause = true; }
  void finish(LookBack behind);
  /// Frees the last lines of the steps so far.
  void forget_text();

  [[nodiscard]] int current() const { return m_current.step; }
  /// The step that a marker of failure on this line would be about.
  [[nodiscard]] int blamed() const;
  [[nodiscard]] LineNumber first_line() const { return m_current.first; }
  /// Whether a step has failed, or may yet turn out to have.
  [[nodiscard]] bool may_have_failed(int step) const;
  [[nodiscard]] Outcome outcome() const { return m_outcome; }
  /// After `finish`, never empty.
  [[nodiscard]] const std::vector<Tail>& failed() const { return m_failed; }

private:
  void close(LookBack behind, bool failed);

  Tail m_current;
  bool m_epilogue = false;
  bool m_after_failure = false;  // The current step is only what follows a failure's marker.
  bool m_has_cause = false;
  LineNumber m_annotated = 0;

  std::optional<Tail> m_latest;    // The last step of the job's own work, which a late marker may be about.
  std::vector<Tail> m_before_end;  // Steps with a cause that a marker of the job's success closed.
  std::vector<Tail> m_failed;
  Outcome m_outcome = Outcome::unstated;
  LineNumber m_job_ended = 0;
};

}  // namespace redcause
