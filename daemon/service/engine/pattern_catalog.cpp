#include "service/engine/pattern_catalog.hpp"

#include "service/engine/scanner_hash.hpp"

namespace redcause {
namespace {

SharedPatterns load_with(const PatternChoice& choice, const std::vector<PatternSource>& extra) {
  auto patterns = load_patterns(choice);
  if (extra.empty()) return patterns;
  Library library{patterns->patterns(), {}};
  for (const auto& source : extra) library.add(source);
  return std::make_shared<PatternSet>(std::move(library.patterns));
}

}  // namespace

PatternChoice pattern_choice(const Config& config, std::string_view repo) {
  PatternChoice choice{config.patterns, config.builtin_patterns};
  const auto& own = config.repo(repo).patterns;
  choice.paths.insert(choice.paths.end(), own.begin(), own.end());
  return choice;
}

PatternCatalog::PatternCatalog(const Config& config, const std::vector<PatternSource>& extra)
    : m_default{load_with(pattern_choice(config), extra)} {
  for (const auto& repo : config.repos) {
    m_repos.emplace_back(repo.name,
                         repo.patterns.empty() ? m_default : load_with(pattern_choice(config, repo.name), extra));
  }
}

const SharedPatterns& PatternCatalog::for_repo(std::string_view repo) const {
  for (const auto& [name, patterns] : m_repos) {
    if (!repo.empty() && glob_matches(name, repo)) return patterns;
  }
  return m_default;
}

Hash PatternCatalog::hash() const {
  auto hash = scanner_hash(m_default->hash());
  for (const auto& [repo, patterns] : m_repos) hash = hash_of(repo, hash_of(patterns->hash(), hash));
  return hash;
}

std::shared_ptr<Matcher> Matchers::of(const SharedPatterns& patterns) {
  if (const auto found = m_matchers.find(patterns.get()); found != m_matchers.end()) return found->second;
  // A set that only its matcher holds was replaced by a reload.
  std::erase_if(m_matchers, [](const auto& entry) { return entry.second->shared_patterns().use_count() == 1; });
  return m_matchers[patterns.get()] = std::make_shared<Matcher>(patterns);
}

}  // namespace redcause
