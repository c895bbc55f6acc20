#pragma once

#include <memory>
#include <string>
#include <vector>

#include "scan/match/line.hpp"
#include "scan/match/pattern_set.hpp"
#include "scan/match/regex.hpp"

namespace redcause {

/// A pattern with its regexes.
struct CompiledPattern {
  explicit CompiledPattern(const Pattern& source);

  /// The form of the line that this pattern is written for.
  [[nodiscard]] std::string_view view(const Line& line) const { return pattern.tagged ? line.tagged : line.text; }
  [[nodiscard]] bool matches(const Line& line, Regex::Where where = Regex::Where::anywhere) const {
    return regex.matches(view(line), where) && !unless.matches(view(line));
  }

  const Pattern& pattern;
  Regex regex, unless, above, section, gather, gather_until, each, until, confirm;
  std::vector<Regex> below;
};

/// One thread's use of a pattern set. RE2 locks its caches, so threads that share regexes slow each other down.
/// Any number of logs may be scanned through one matcher, in turn.
class Matcher {
public:
  explicit Matcher(SharedPatterns patterns);

  [[nodiscard]] const PatternSet& patterns() const { return *m_patterns; }
  [[nodiscard]] const SharedPatterns& shared_patterns() const { return m_patterns; }
  const CompiledPattern& compiled(PatternIndex index) {
    return m_compiled[index] ? *m_compiled[index] : compile(index);
  }
  /// The first pattern with this role that matches, tried without the prefilter.
  const CompiledPattern* first_match(Role role, const Line& line);

  Prefilter::Scratch& scratch() { return m_scratch; }
  /// For one line, while the hits of its block are still in use.
  Prefilter::Scratch& line_scratch() { return m_line_scratch; }
  std::string& workspace() { return m_workspace; }

private:
  const CompiledPattern& compile(PatternIndex index);

  SharedPatterns m_patterns;
  std::vector<std::unique_ptr<CompiledPattern>> m_compiled;
  Prefilter::Scratch m_scratch, m_line_scratch;
  std::string m_workspace;
};

}  // namespace redcause
