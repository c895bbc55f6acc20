#pragma once

#include <vector>

#include "extract/select.hpp"

namespace redcause {

/// Whether a failure of this kind is in the code under test, rather than in what surrounds it.
bool is_about_the_code(Kind kind);

/// Whether a job can get over a failure of this kind without saying so.
bool is_trouble(Kind kind);

Failure without_a_line(Kind kind, std::string message);

/// Explains one failed step. It keeps references to its arguments.
class StepSelection {
public:
  StepSelection(const Scan& scan, const Ending& ending, const IsNoise& is_noise, const Trace& trace);

  /// The best explanation first. With `may_guess` there is at least one.
  [[nodiscard]] std::vector<Failure> failures(bool may_guess) const;

private:
  using Picks = std::vector<const Candidate*>;

  [[nodiscard]] bool noise(Hash hash) const { return m_is_noise && m_is_noise(hash); }
  void note(const Candidate& candidate, std::string_view what) const;
  [[nodiscard]] bool far_from_end(const Candidate& candidate) const;
  void restore_empty_holders(const Picks& holders);
  void drop_survived_trouble();
  [[nodiscard]] Picks ranked_causes() const;
  /// Each takes only lines after `after`.
  [[nodiscard]] std::vector<Failure> errors(LineNumber after, bool may_guess) const;
  [[nodiscard]] Picks fallbacks(LineNumber after) const;
  [[nodiscard]] const Guess* loudest_guess(LineNumber after) const;
  /// The line from which the step shows that it got over its last trouble, or 0.
  [[nodiscard]] LineNumber went_on_from(const Failure& trouble) const;
  [[nodiscard]] const Guess* last_words() const;
  [[nodiscard]] Failure opaque(const Guess* guess) const;
  /// Mixes in the alarming lines, and the last ones after `after`, that are neither noise nor reported themselves.
  [[nodiscard]] Hash with_neighbours(Hash hash, LineNumber after, const Picks& reported) const;
  [[nodiscard]] LineNumber first_kept() const { return m_ending.last - std::ssize(m_ending.lines) + 1; }
  [[nodiscard]] std::string_view text_of(LineNumber line) const;
  [[nodiscard]] Excerpt excerpt(LineNumber focus) const;

  const Ending& m_ending;
  const IsNoise& m_is_noise;
  const Trace& m_trace;
  Picks m_causes, m_symptoms, m_wrappers;
};

}  // namespace redcause
