#pragma once

#include <memory>
#include <unordered_map>

#include "views/codeowners/reader.hpp"

namespace re2 {
class RE2;
}

namespace redcause {

/// Finds a path's owners without trying every rule: each is filed under the rarest four bytes that its paths must
/// hold. For one thread at a time.
class OwnerMatcher {
public:
  explicit OwnerMatcher(std::vector<OwnerRule> rules);

  /// `path` is from the repository's root. Each owner comes once.
  std::vector<std::string> owners_of(std::string_view path);
  /// All that the rules name, in order.
  [[nodiscard]] std::vector<std::string> all_owners() const;

private:
  struct Entry {
    OwnerRule rule;
    std::vector<std::string> literals;  ///< Every path that matches holds these, once it has a slash at each end.
    std::shared_ptr<re2::RE2> regex;    ///< Compiled when it is first needed.

    bool applies(const std::string& framed, const std::vector<std::string>& parts);
  };

  std::vector<Entry> m_entries;
  std::unordered_map<std::uint32_t, std::vector<std::size_t>> m_by_gram;
  std::vector<std::size_t> m_unfiled;
};

/// Sorts owners' names, and drops repeats, which may differ in case.
void tidy_names(std::vector<std::string>& names);

}  // namespace redcause
