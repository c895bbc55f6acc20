#include "scan/match/pattern_set.hpp"

#include <algorithm>
#include <tuple>

#include "base/codec.hpp"

namespace redcause {

PatternSet::PatternSet(std::vector<Pattern> patterns, Precompiled precompiled)
    : m_patterns{std::move(patterns)}, m_precompiled{precompiled} {
  const auto order = [](const Pattern& pattern) { return std::tuple{pattern.role, -pattern.priority, pattern.tier}; };
  if (!std::ranges::is_sorted(m_patterns, {}, order)) std::ranges::stable_sort(m_patterns, {}, order);
}

std::pair<PatternIndex, PatternIndex> PatternSet::with_role(Role role) const {
  const auto found = std::ranges::equal_range(m_patterns, role, {}, &Pattern::role);
  return {found.begin() - m_patterns.begin(), found.end() - m_patterns.begin()};
}

std::string PatternSet::text() const {
  auto patterns = m_patterns;
  for (auto& pattern : patterns) pattern.place.clear();
  return pack(patterns);
}

Hash PatternSet::hash() const {
  std::call_once(m_hashed, [&] { m_hash = hash_of(text()); });
  return m_hash;
}

const Prefilter& PatternSet::prefilter(Depth depth) const {
  auto& lazy = m_prefilters.at(static_cast<std::size_t>(depth));
  std::call_once(lazy.once, [&] {
    lazy.prefilter = std::make_unique<Prefilter>(m_precompiled != nullptr ? m_precompiled(depth)
                                                                          : Prefilter::compile(m_patterns, depth));
  });
  return *lazy.prefilter;
}

}  // namespace redcause
