#pragma once

#include <vector>

#include "scan/extract/last_lines.hpp"
#include "scan/extract/select.hpp"

namespace redcause {

/// Errors within this many lines of each other are taken to be about one problem.
constexpr LineNumber nearby_lines = 30;
/// How many lines a point of priority or of alarm makes up for.
constexpr LineNumber lines_per_point = 10;

/// Whether a failure of this kind is in the code under test, rather than in what surrounds it.
bool is_about_the_code(Kind kind);

/// Whether it is an infrastructure or dependency failure, from which a job can recover without saying so.
bool is_recoverable(Kind kind);

Failure without_a_line(Kind kind, std::string message);

/// How far to go where no pattern explains a step.
enum class Guessing : std::uint8_t {
  none,
  last_shapes,  ///< The step may not have failed, so only an error's shape at its very end counts.
  anything,
};

/// Decides which matches of one failed step are failures. It keeps references to its arguments.
class StepSelection {
public:
  StepSelection(const Scan& scan, const Ending& ending, Guessing guessing, const IsNoise& is_noise, const Trace& trace);

  /// Causes and failed tests in the log's order, then other errors. With `Guessing::anything` there is at least one.
  [[nodiscard]] std::vector<Failure> failures() const;

private:
  using Picks = std::vector<const Candidate*>;

  [[nodiscard]] bool noise(Hash hash) const { return m_is_noise && m_is_noise(hash); }
  void note(const Candidate& candidate, std::string_view what) const;
  [[nodiscard]] bool far_from_end(const Candidate& candidate) const;
  void restore_empty_holders(const Picks& holders);
  void drop_survived_faults();
  [[nodiscard]] bool may_guess() const { return m_guessing == Guessing::anything; }
  [[nodiscard]] std::vector<Failure> without_causes() const;
  [[nodiscard]] std::vector<Failure> with_causes() const;
  [[nodiscard]] std::vector<Failure> after_recoverable(const Failure& recoverable) const;
  /// Errors of other tools, between the report of the causes and the step's end.
  [[nodiscard]] std::vector<Failure> after_report() const;
  [[nodiscard]] bool is_echo(const Candidate& error) const;
  [[nodiscard]] LineNumber last_mention() const;
  [[nodiscard]] LineNumber end_of_report() const;
  /// Each takes only lines after `after`.
  [[nodiscard]] std::vector<Failure> errors(LineNumber after, LineNumber shapes_after) const;
  [[nodiscard]] Picks fallbacks(LineNumber after) const;
  [[nodiscard]] const Guess* loudest_guess(LineNumber after) const;
  /// The line from which the step shows that it carried on after `recoverable`, or 0.
  [[nodiscard]] LineNumber went_on_from(const Failure& recoverable) const;
  [[nodiscard]] const Guess* last_words() const;
  [[nodiscard]] Failure opaque(const Guess* guess, LineNumber after = 0) const;
  /// Mixes in the alarming lines after `after`, and the last ones after those reported, unless they are noise.
  [[nodiscard]] Hash with_neighbours(Hash hash, LineNumber after, const Picks& reported) const;

  const Ending& m_ending;
  LastLines m_lines;
  Guessing m_guessing;
  const IsNoise& m_is_noise;
  const Trace& m_trace;
  Picks m_causes, m_symptoms, m_wrappers;
};

}  // namespace redcause
