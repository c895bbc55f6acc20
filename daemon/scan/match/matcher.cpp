#include "scan/match/matcher.hpp"

namespace redcause {

CompiledPattern::CompiledPattern(const Pattern& source)
    : pattern{source},
      regex{source.regex},
      unless{source.unless},
      above{source.above},
      section{source.section},
      gather{source.gather},
      gather_until{source.gather_until},
      each{source.each},
      until{source.until},
      confirm{source.confirm},
      below(source.below.begin(), source.below.end()) {}

Matcher::Matcher(SharedPatterns patterns)
    : m_patterns{std::move(patterns)}, m_compiled(m_patterns->patterns().size()) {}

const CompiledPattern& Matcher::compile(PatternIndex index) {
  return *(m_compiled[index] = std::make_unique<CompiledPattern>((*m_patterns)[index]));
}

const CompiledPattern* Matcher::first_match(Role role, const Line& line) {
  for (auto [index, end] = m_patterns->with_role(role); index < end; ++index) {
    if (compiled(index).matches(line)) return &compiled(index);
  }
  return nullptr;
}

}  // namespace redcause
