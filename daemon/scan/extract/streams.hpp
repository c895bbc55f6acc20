// Takes apart the output of tasks and containers that share a log, by the prefixes that the log itself shows.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "scan/extract/prefixes.hpp"
#include "scan/match/line_scanner.hpp"

namespace redcause {

/// The lines that share one prefix. A tool's own tag looks like a wrapper's prefix, so it counts lines to tell the two
/// apart: only a wrapper puts its prefix before blank and indented lines too.
class Stream {
public:
  explicit Stream(std::string key) : m_key{std::move(key)} {}

  [[nodiscard]] const std::string& name() const { return m_name ? *m_name : m_name.emplace(stream_name(m_key)); }
  /// Whether the prefix comes before all sorts of lines, and so is a wrapper's.
  [[nodiscard]] bool is_certain() const { return m_flush > 0 && m_blank_or_indented > 0 && lines() >= 3; }
  /// Whether so many lines have the prefix that a pattern which matches only with the prefix left on is a false match.
  [[nodiscard]] bool is_established() const { return m_flush >= 4 && m_blank_or_indented >= 4 && lines() >= 20; }
  /// Whether there is enough evidence to strip the prefix from a line that matches nothing with it.
  [[nodiscard]] bool is_likely() const { return lines() >= (m_key.ends_with(':') && m_blank_or_indented == 0 ? 3 : 2); }
  /// Whether the other is this stream, or one that is wrapped in it.
  [[nodiscard]] bool encloses(const Stream& other) const;

  /// The line without its prefix, if it is this stream's.
  [[nodiscard]] std::optional<Line> own_part(const Line& line) const;
  /// The same, and counts the line if it comes after those counted.
  std::optional<Line> take(const Line& line);
  /// The same for a line whose prefix is known to be this stream's.
  void take(const Prefix& prefix);
  /// Counts such a line and the nearest before it.
  void learn(const Prefix& prefix, LookBack behind);

private:
  [[nodiscard]] std::optional<Prefix> prefix_in(const Line& line) const;
  [[nodiscard]] std::int64_t lines() const { return m_flush + m_blank_or_indented; }
  void count(const Prefix& prefix) { ++(prefix.blank_or_indented ? m_blank_or_indented : m_flush); }

  std::string m_key;
  mutable std::optional<std::string> m_name;  // Most streams are never named.
  std::int64_t m_flush = 0, m_blank_or_indented = 0;
  LineNumber m_counted_to = 0;
};

/// Null stands for the lines that are read whole.
using SharedStream = std::shared_ptr<Stream>;

/// Whether the inner is the outer stream or is wrapped in it. The whole log holds every stream.
inline bool encloses(const SharedStream& outer, const SharedStream& inner) {
  return !outer || (inner && outer->encloses(*inner));
}

/// The streams of one log. They are learned only at lines that mean something without their prefix.
class Streams {
public:
  struct Part {
    Line line;
    SharedStream stream;
  };

  /// The line as it should be read: without its prefix if `means_something` is then true of it, or else whole.
  /// A line that means something whole loses only the prefix of a certain stream.
  Part split(const Line& line, bool means_something_whole, const std::function<bool(const Line&)>& means_something,
             const std::function<LookBack()>& behind);

  /// Learns from every line of a short text, such as a step's end. It keeps none unless they fill much of it.
  void learn(LookBack text);
  /// How many it has kept, if it learned from such a text.
  [[nodiscard]] std::size_t size() const { return m_by_key.size(); }
  /// The line without the longest prefix that is known to be a wrapper's.
  [[nodiscard]] Part split(const Line& line) const;

private:
  SharedStream stream_of(const Prefix& prefix);
  [[nodiscard]] Part split(const Line& line, const Prefixes& prefixes) const;

  std::unordered_map<std::string, SharedStream> m_by_key;
  std::size_t m_tidy_at = 0;
};

}  // namespace redcause
