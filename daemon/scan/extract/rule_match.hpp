#pragma once

#include <optional>

#include "model/failure.hpp"
#include "scan/match/line_scanner.hpp"

namespace redcause {

/// Applies `[[rule]]` patterns as PyTorch's log classifier does: the earliest rule wins, then its last line.
class RuleMatch {
public:
  /// Takes the line's suspects of the roles `rule_skip` and `rule`.
  void on_line(Matcher& matcher, const Line& line, std::span<const PatternIndex> suspects, const LineScanner& scanner);
  [[nodiscard]] bool wants_every_line() const { return m_skipping != nullptr; }
  /// The rule's captures are its subject.
  [[nodiscard]] std::optional<Failure> winner(Matcher& matcher) const;

private:
  const CompiledPattern* m_skipping = nullptr;
  std::optional<PatternIndex> m_rule;
  LineNumber m_line = 0;
  std::string m_text;
  std::string m_lead;
};

}  // namespace redcause
