#include "scan/extract/rule_match.hpp"

#include "scan/extract/signature.hpp"

namespace redcause {

void RuleMatch::on_line(Matcher& matcher, const Line& line, std::span<const PatternIndex> suspects,
                        const LineScanner& scanner) {
  if (m_skipping != nullptr) {
    if (m_skipping->until.matches(line.tagged)) m_skipping = nullptr;
    return;
  }
  for (const auto index : suspects) {
    if (m_rule && index > *m_rule) return;
    const auto& compiled = matcher.compiled(index);
    if (!compiled.matches(line)) continue;
    if (compiled.pattern.role == Role::rule) {
      m_rule = index;
      m_line = line.number;
      m_text = line.tagged;
      m_lead = scanner.look_back().nearest(10);
    } else if (!compiled.pattern.until.empty()) {
      m_skipping = &compiled;
    }
    return;
  }
}

std::optional<Failure> RuleMatch::winner(Matcher& matcher) const {
  if (!m_rule) return std::nullopt;
  const auto& compiled = matcher.compiled(*m_rule);
  const auto groups = compiled.regex.groups(m_text);
  std::vector<std::string> captures;
  for (const auto group : std::span{groups}.subspan(groups.size() > 1 ? 1 : 0)) {
    if (group.data() != nullptr) captures.emplace_back(group);
  }
  Failure failure{.line = m_line,
                  .text = printable(trim(m_text)),
                  .excerpt = {m_line, m_line, printable(m_text)},
                  .pattern = compiled.pattern.id,
                  .subject = printable(join(captures, " ")),
                  .stops = true};
  for (LookBack behind{m_lead, m_line - 1}; !behind.done(); --failure.excerpt.first) {
    failure.excerpt.text.insert(0, printable(behind.previous().tagged) + '\n');
  }
  sign(failure);
  return failure;
}

}  // namespace redcause
