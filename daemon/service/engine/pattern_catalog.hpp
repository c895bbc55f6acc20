#pragma once

#include <map>

#include "scan/match/builtin.hpp"
#include "scan/match/matcher.hpp"
#include "service/engine/config.hpp"

namespace redcause {

/// Which patterns apply to a repository's logs.
PatternChoice pattern_choice(const Config& config, std::string_view repo = {});

/// The pattern set of each repository. Immutable.
class PatternCatalog {
public:
  /// `extra` is added to every set. Throws InputError for a bad pattern.
  explicit PatternCatalog(const Config& config, const std::vector<PatternSource>& extra = {});

  [[nodiscard]] const SharedPatterns& for_repo(std::string_view repo) const;
  /// Of all its sets, and of the code that scans with them.
  [[nodiscard]] Hash hash() const;

private:
  SharedPatterns m_default;
  std::vector<std::pair<std::string, SharedPatterns>> m_repos;
};

/// One thread's matchers, made as they are needed.
class Matchers {
public:
  std::shared_ptr<Matcher> of(const SharedPatterns& patterns);

private:
  std::map<const PatternSet*, std::shared_ptr<Matcher>> m_matchers;
};

}  // namespace redcause
