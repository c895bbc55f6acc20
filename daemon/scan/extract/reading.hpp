#pragma once

#include <string>
#include <vector>

#include "model/scan.hpp"
#include "scan/extract/streams.hpp"

namespace redcause {

/// One match of a pattern, with the lines around it that the pattern asks for.
class Reading {
public:
  /// Whether a failure gets its line's text and its excerpt, on which its signature does not depend.
  enum class Quoting : std::uint8_t { none, full };

  /// `line` matches the pattern. `running` is the test in progress, if the pattern needs it.
  /// With a stream, `line` has lost its prefix, and only that stream's lines are read.
  Reading(const CompiledPattern& compiled, const Line& line, LookBack behind, std::string running = {},
          SharedStream stream = {});

  /// Offers the next line of the log, whole. Returns false once the body has ended, which it did before this line.
  bool take(const Line& whole);

  [[nodiscard]] const Pattern& pattern() const { return m_compiled->pattern; }
  [[nodiscard]] LineNumber line() const { return m_line; }
  [[nodiscard]] const SharedStream& stream() const { return m_stream; }
  /// Where `above` matched, or 0.
  [[nodiscard]] LineNumber above() const { return m_above; }
  [[nodiscard]] bool has_what_it_needs() const;
  /// Whether only lines still to come can give it what it needs.
  [[nodiscard]] bool reads_on() const;
  [[nodiscard]] std::string subject() const { return subject_of(m_captures); }
  /// A capture, or nothing.
  [[nodiscard]] std::string_view value(std::string_view name) const;
  /// The capture "count", or 0.
  [[nodiscard]] std::size_t count() const;
  /// The last line of the body so far.
  [[nodiscard]] LineNumber last() const { return m_first + std::ssize(m_ends) - 1; }
  /// One, or one for each line that `each` matched. Their messages are yet to be shortened.
  [[nodiscard]] std::vector<Failure> failures(Quoting quoting = Quoting::full) const;

private:
  struct Capture {
    std::string_view name;
    std::string value;
    LineNumber line;
  };
  using Captures = std::vector<Capture>;

  static bool capture(const Regex& regex, std::string_view text, LineNumber line, Captures& to);
  static const Capture* find(const Captures& captures, std::string_view name);
  static std::string filled(std::string_view form, const Captures& captures);

  void look_above(LookBack behind);
  void keep(const Line& line);
  /// The kept line that is `count` of the stream's own lines from this one, or the nearest to that.
  [[nodiscard]] LineNumber moved(LineNumber line, LineNumber count) const;
  [[nodiscard]] std::string_view kept(LineNumber line) const;
  [[nodiscard]] std::string subject_of(const Captures& captures) const;
  [[nodiscard]] Failure failure(const Captures& captures, LineNumber line, Quoting quoting) const;
  /// The last kept line that is about this failure.
  [[nodiscard]] LineNumber report_end() const { return m_other_section > 0 ? m_other_section - 1 : last(); }
  [[nodiscard]] Hash message_rows() const;
  [[nodiscard]] Hash rows_not_gathered() const;
  [[nodiscard]] Excerpt excerpt(LineNumber focus) const;

  const CompiledPattern* m_compiled;
  SharedStream m_stream;
  LineNumber m_line;
  LineNumber m_body_lines = 0;
  LineNumber m_above = 0;
  LineNumber m_other_section = 0;  // Where another test's output begins, below `m_above`.
  Captures m_captures;
  std::string m_below_found;  // A flag for each; unlike a vector, a short string allocates nothing.
  std::string m_gathered;
  int m_gathered_lines = 0;
  LineNumber m_message_end = 0;  // The last line that the message could take, once that is known.
  std::vector<std::pair<LineNumber, Captures>> m_items;

  LineNumber m_first;  // The number of the first line kept.
  std::string m_text;
  std::vector<std::uint32_t> m_ends;
  std::vector<LineNumber> m_own;  // With a stream, which of them are its own. The others are kept empty.
};

}  // namespace redcause
