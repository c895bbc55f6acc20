#include "match/prefilter.hpp"

#include <algorithm>
#include <map>

namespace redcause {
namespace {

bool is_searched_for(const Pattern& pattern, Depth depth) {
  if (depth == Depth::last_lines)
    return pattern.role == Role::sign || pattern.role == Role::fallback || pattern.role == Role::noise;
  // Noise is only tried on lines that something else matched, and so are signs in a failed log.
  if (pattern.role == Role::sign) return depth == Depth::everything && pattern.priority > 0;
  return pattern.role != Role::noise && pattern.role != Role::fallback;
}

}  // namespace

Prefilter::Image Prefilter::compile(const std::vector<Pattern>& patterns, Depth depth) {
  Image image;
  std::map<Literal, std::vector<PatternIndex>> owners;
  for (PatternIndex index = 0; index < patterns.size(); ++index) {
    if (!is_searched_for(patterns[index], depth)) continue;
    auto literals = required_literals(patterns[index].regex);
    // Nearly every line would hold one, and these patterns refuse a line quickly by themselves.
    const auto is_tiny = [](const Literal& literal) { return literal.text.size() < 3; };
    if (depth == Depth::last_lines && std::ranges::any_of(literals, is_tiny)) literals.clear();
    if (literals.empty()) image.unfiltered.push_back(index);
    for (const auto& literal : literals) owners[literal].push_back(index);
  }
  for (auto& [literal, indices] : owners) {
    image.literals.push_back(literal);
    image.owners.push_back(std::move(indices));
  }
  return image;
}

Prefilter::Prefilter(Image image) : m_image{std::move(image)} {
  const auto& literals = m_image.literals;
  if (literals.empty()) return;
  if (Sieve::suits(literals)) {
    m_sieve = std::make_unique<Sieve>(literals);
  } else if (m_image.database.empty()) {
    m_hyperscan = std::make_unique<Hyperscan>(literals, Hyperscan::compile(literals));
  } else {
    m_hyperscan = std::make_unique<Hyperscan>(literals, m_image.database);
  }
}

void Prefilter::find_suspects(std::span<const Hit> hits, std::vector<PatternIndex>& to) const {
  to = unfiltered();
  for (const auto& hit : hits) {
    for (const auto index : owners(hit)) {
      const auto place = std::ranges::lower_bound(to, index);
      if (place == to.end() || *place != index) to.insert(place, index);
    }
  }
}

const std::vector<Hit>& Prefilter::Scratch::find(const Prefilter& prefilter, std::string_view text) {
  m_hits.clear();
  if (prefilter.m_sieve) prefilter.m_sieve->find(text, m_hits);
  if (prefilter.m_hyperscan) prefilter.m_hyperscan->find(text, m_hyperscan, m_hits);
  std::ranges::sort(m_hits, {}, &Hit::start);
  return m_hits;
}

}  // namespace redcause
