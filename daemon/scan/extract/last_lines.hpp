#pragma once

#include <span>

#include "model/scan.hpp"

namespace redcause {

/// Reads the text that a step ends with. It keeps a reference to the ending.
class LastLines {
public:
  explicit LastLines(const Ending& ending) : m_ending{ending} {}

  [[nodiscard]] LineNumber first() const { return m_ending.last - std::ssize(m_ending.lines) + 1; }
  /// Empty if the line was not kept.
  [[nodiscard]] std::string_view text(LineNumber line) const;
  /// Whether a shell or the CI echoes a command there.
  [[nodiscard]] bool is_command(LineNumber line) const;
  /// Whether the line counts failed tests.
  [[nodiscard]] bool is_totals(LineNumber line) const;

  [[nodiscard]] Excerpt around(LineNumber focus) const;
  /// The lines that most likely go with an error whose pattern does not say where its report ends.
  [[nodiscard]] std::string beside(LineNumber focus) const;
  /// Fills an excerpt that has room, with the lines up to `last` and then with a few before it.
  void widen(Excerpt& excerpt, LineNumber last) const;
  /// Many runners mark a test as they go and explain it at the end. Moves each of the tests to its explanation.
  void move_to_details(std::span<Failure> tests) const;

private:
  [[nodiscard]] Excerpt excerpt(LineNumber from, LineNumber to) const;

  const Ending& m_ending;
};

}  // namespace redcause
