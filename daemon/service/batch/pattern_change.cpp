#include "service/batch/pattern_change.hpp"

#include <algorithm>
#include <unordered_set>

#include <boost/json/array.hpp>

#include "base/codec.hpp"
#include "service/engine/scanner_hash.hpp"
#include "store/pattern_sets.hpp"

namespace redcause {
namespace {

/// With more, nearly every log holds one of their literals, and looking is wasted.
constexpr std::size_t max_changed_patterns = 200;

struct Listed {
  Hash hash;  ///< Of all its fields.
  Pattern pattern;
};

std::vector<Listed> listed(std::string_view text) {
  std::vector<Listed> all;
  json::monotonic_resource memory{text.size() * 3};
  const auto patterns = json::parse(text, &memory);
  for (const auto& one : patterns.as_array())
    decode(one, all.emplace_back(Listed{hash_of(json::serialize(one))}).pattern);
  return all;
}

/// Takes out of `from`, and returns, the patterns that `other` lacks.
std::vector<Listed> take_unshared(std::vector<Listed>& from, const std::vector<Listed>& other) {
  std::unordered_set<Hash> known;
  for (const auto& one : other) known.insert(one.hash);
  std::vector<Listed> unshared;
  for (auto& one : std::exchange(from, {})) (known.contains(one.hash) ? from : unshared).push_back(std::move(one));
  return unshared;
}

}  // namespace

PatternChange::PatternChange(Database& db, Hash scanner, const PatternSet& to) {
  const auto text = load_pattern_set(db, scanner);
  auto before = listed(text);
  auto after = listed(to.text());
  std::vector<std::string> changed, secrets;
  bool rule_skips_changed = false;
  const auto note = [&](const Pattern& pattern) {
    if (pattern.role == Role::rule_skip) {
      rule_skips_changed = true;
    } else {
      changed.push_back(pattern.regex);
    }
  };
  for (const auto& [hash, added] : take_unshared(after, before)) {
    note(added);
    if (added.role == Role::secret) secrets.push_back(added.regex);
  }
  for (const auto& [hash, removed] : take_unshared(before, after)) note(removed);
  // These come with the first `[[rule]]`, and match in most failed logs. They matter only where a rule matches too.
  for (const auto& [hash, kept] : after) {
    if (rule_skips_changed && kept.role == Role::rule) changed.push_back(kept.regex);
  }
  if (!secrets.empty()) m_secrets = std::make_unique<LiteralSearch>(secrets);

  const bool same_code = scanner_hash(hash_of(text)) == scanner;
  // Order settles which of two patterns takes a line.
  const bool same_order = std::ranges::equal(before, after, {}, &Listed::hash, &Listed::hash);
  if (same_code && same_order && changed.size() <= max_changed_patterns)
    m_changed = std::make_unique<LiteralSearch>(changed);
}

bool PatternChange::may_change_scan(Database& db, LogId log) {
  return m_changed == nullptr || m_changed->found_in(db, log);
}

}  // namespace redcause
