#include "scan/match/prefilter.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace redcause {
namespace {

bool is_searched_for(const Pattern& pattern, Depth depth) {
  if (depth == Depth::last_lines)
    return pattern.role == Role::sign || pattern.role == Role::fallback || pattern.role == Role::noise;
  // Noise is only tried on lines that something else matched, and so are signs in a failed log.
  if (pattern.role == Role::sign) return depth == Depth::everything && pattern.priority > 0;
  if (pattern.role == Role::stage || pattern.role == Role::alarm) return depth == Depth::everything;
  return pattern.role != Role::noise && pattern.role != Role::fallback;
}

bool is_common(const Literal& literal) {
  return literal.text.size() < (has(literal.text, " ") ? 3 : 2);
}

}  // namespace

Prefilter::Image Prefilter::compile(const std::vector<Pattern>& patterns, Depth depth) {
  Image image;
  std::map<Literal, std::vector<PatternIndex>> owners;
  for (PatternIndex index = 0; index < patterns.size(); ++index) {
    if (!is_searched_for(patterns[index], depth)) continue;
    auto literals = required_literals(patterns[index].regex);
    // A pattern with common literals is tried on every line, since it refuses most quickly by itself. Only its
    // unanchored alternatives still need literals.
    const bool too_common = depth == Depth::last_lines && std::ranges::any_of(literals, is_common);
    if (literals.empty() || too_common) image.unfiltered.push_back(index);
    if (too_common) {
      literals = required_floating_literals(patterns[index].regex);
      if (!literals.empty()) image.at_start.push_back(index);
    }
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
  if (m_image.database.empty()) {
    m_hyperscan = std::make_unique<Hyperscan>(literals, Hyperscan::compile(literals));
  } else {
    m_hyperscan = std::make_unique<Hyperscan>(literals, m_image.database);
  }
}

const std::vector<PatternIndex>& Prefilter::merge_owners(std::span<const Hit> hits,
                                                         std::vector<PatternIndex>& to) const {
  to = unfiltered();
  for (const auto& hit : hits) {
    for (const auto index : owners(hit)) {
      auto place = to.size();
      while (place > 0 && to[place - 1] > index) --place;
      if (place > 0 && to[place - 1] == index) continue;
      to.push_back(index);
      for (auto at = to.size() - 1; at > place; --at) std::swap(to[at], to[at - 1]);
    }
  }
  return to;
}

bool Prefilter::only_at_start(PatternIndex suspect, std::span<const Hit> hits) const {
  const auto lists_it = [&](const std::vector<PatternIndex>& list) {
    return std::ranges::find(list, suspect) != list.end();
  };
  return lists_it(m_image.at_start) &&
         std::ranges::none_of(hits, [&](const Hit& hit) { return lists_it(owners(hit)); });
}

const std::vector<Hit>& Prefilter::Scratch::find(const Prefilter& prefilter, std::string_view text) {
  m_hits.clear();
  if (prefilter.m_hyperscan) prefilter.m_hyperscan->find(text, m_hyperscan, m_hits);
  // Few are out of order, and none by more than a literal's length.
  for (std::size_t i = 1; i < m_hits.size(); ++i) {
    for (auto at = i; at > 0 && m_hits[at].start < m_hits[at - 1].start; --at) std::swap(m_hits[at], m_hits[at - 1]);
  }
  return m_hits;
}

}  // namespace redcause
