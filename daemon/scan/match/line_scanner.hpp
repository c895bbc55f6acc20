#pragma once

#include <functional>
#include <span>
#include <string>

#include "scan/match/line_assembler.hpp"
#include "scan/match/matcher.hpp"
#include "scan/match/recent_text.hpp"
#include "scan/match/secrets/redactor.hpp"

namespace redcause {

/// The lines before some point of a log, nearest first.
class LookBack {
public:
  /// `text` is whole lines, of which the last has the number `last`.
  LookBack(std::string_view text, LineNumber last) : m_text{text}, m_last{last} {}

  [[nodiscard]] bool done() const { return m_text.empty(); }
  /// Requires `!done()`.
  Line previous();

  /// The nearest lines as they are, up to `count` of them.
  [[nodiscard]] std::string_view nearest(LineNumber count) const;
  /// What has not been read yet, and the number of its last line.
  [[nodiscard]] std::string_view text() const { return m_text; }
  [[nodiscard]] LineNumber last() const { return m_last; }

private:
  std::string_view m_text;
  LineNumber m_last;
};

/// Finds the lines of one log that a pattern may match, and redacts secrets before anything else sees them.
/// What it reports does not depend on how the log is cut into reads.
class LineScanner {
public:
  /// How far a look back reaches, in bytes.
  static constexpr std::size_t reach = std::size_t{24} << 10U;

  class Sink {
  public:
    /// `suspects` are the patterns whose literals the line holds, in the set's order. Views last for the call.
    virtual void on_line(const Line& line, std::span<const PatternIndex> suspects) = 0;
    /// While true, lines with no suspects are passed on too.
    [[nodiscard]] virtual bool wants_every_line() const = 0;

  protected:
    ~Sink() = default;
  };

  /// Takes the log as it should be stored: whole lines, redacted and without escapes. That scans to the same result.
  using Recorder = std::function<void(std::string_view)>;

  /// `own_reach` is at most `reach`.
  LineScanner(Matcher& matcher, Depth depth, Sink& sink, Recorder recorder = {}, std::size_t own_reach = reach);

  void feed(std::string_view bytes);
  void finish();

  /// Within `on_line`, the lines before that one. Otherwise the last lines of the log so far.
  /// It lasts until the matcher is next used for a log.
  [[nodiscard]] LookBack look_back() const;
  [[nodiscard]] LineNumber lines() const { return m_lines; }
  [[nodiscard]] const LineAssembler& assembler() const { return m_assembler; }

private:
  using Hits = std::span<const Hit>;

  /// The workspace has this much room before a block. The extra byte shows whether a line starts at the reach.
  static constexpr std::size_t history_room = reach + 1;

  void gather(std::string_view lines);
  void scan_gathered();
  void scan_lines(std::span<char> block);
  void scan_line(std::span<char> line, std::size_t offset, Hits hits);
  void scan_part(std::span<char> part, Hits hits);
  [[nodiscard]] bool is_secret(PatternIndex index) const { return index < m_secret_count; }

  Matcher& m_matcher;
  const Prefilter& m_prefilter;
  PatternIndex m_secret_count;  // They come first in a set.
  Sink& m_sink;
  Recorder m_recorder;
  LineAssembler m_assembler;

  std::size_t m_reach;
  RecentText m_history{m_reach + 1};  // What was scanned before this block.
  mutable bool m_history_in_place = false;
  std::size_t m_gathered = 0;  // The size of the block in the matcher's workspace.
  std::size_t m_position = 0;  // Where the current line starts in it.
  LineNumber m_lines = 0;      // How many come before the current line.
  std::vector<PatternIndex> m_suspects;
  std::vector<const char*> m_places;  // Of the current line's hits.
  Redactor m_redactor;
};

}  // namespace redcause
