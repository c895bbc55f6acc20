#include "views/codeowners/matcher.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include <fnmatch.h>
#include <re2/re2.h>

#include "base/sorted.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

using Gram = std::uint32_t;
using Literals = std::vector<std::string>;

template <class Visit>
void for_each_gram(std::string_view text, Visit visit) {
  for (std::size_t at = 0; at + sizeof(Gram) <= text.size(); ++at) {
    Gram gram = 0;
    std::memcpy(&gram, &text[at], sizeof gram);
    visit(gram);
  }
}

Literals literals_of_globs(const std::vector<std::string>& globs) {
  Literals literals{"/"};
  for (const auto& glob : globs) {
    if (glob == "**") {
      literals.emplace_back("/");
      continue;
    }
    for (std::size_t at = 0; at < glob.size(); ++at) {
      if (glob[at] == '*' || glob[at] == '?' || glob[at] == '[') {
        literals.emplace_back();
        if (glob[at] == '[') break;
      } else {
        if (glob[at] == '\\' && at + 1 < glob.size()) ++at;
        literals.back() += glob[at];
      }
    }
    literals.back() += '/';
  }
  return literals;
}

/// Takes only plain text outside of groups, and gives up where the syntax gets rich.
Literals literals_of_regex(std::string_view regex) {
  static const RE2 rich{R"(\(\?[^:]|\\[0-9xpPQ]|\[\^?\]|\[:)"};
  if (RE2::PartialMatch(regex, rich)) return {};
  Literals literals{""};
  int depth = 0;
  for (std::size_t at = 0; at < regex.size(); ++at) {
    const bool escaped = regex[at] == '\\' && at + 1 < regex.size();
    const char c = regex[escaped ? ++at : at];
    const bool is_ascii = static_cast<unsigned char>(c) < 0x80;
    if (is_ascii && (escaped ? !is_alnum(c) : !has("^$.|?*+()[{", {&c, 1}))) {
      if (depth == 0) literals.back() += c;
      continue;
    }
    if (!escaped) {
      if (c == '|' && depth == 0) return {};
      if (has("?*{", {&c, 1}) && !literals.back().empty()) literals.back().pop_back();
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      while (c == '[' && at < regex.size() && regex[at] != ']') at += regex[at] == '\\' ? 2U : 1U;
      while (c == '{' && at + 1 < regex.size() && has("0123456789,}", regex.substr(at + 1, 1))) ++at;
    }
    literals.emplace_back();
  }
  return literals;
}

/// Goes back only to the latest `**`, so no pattern is slow.
bool globs_match(const std::vector<std::string>& globs, const std::vector<std::string>& parts) {
  std::size_t glob = 0;
  std::size_t resume_glob = 0;
  std::size_t resume_part = 0;
  for (std::size_t part = 0; part < parts.size();) {
    if (glob < globs.size() && globs[glob] == "**") {
      resume_glob = ++glob;
      resume_part = part;
    } else if (glob < globs.size() && ::fnmatch(globs[glob].c_str(), parts[part].c_str(), 0) == 0) {
      ++glob;
      ++part;
    } else if (resume_glob > 0) {
      glob = resume_glob;
      part = ++resume_part;
    } else {
      return false;
    }
  }
  while (glob < globs.size() && globs[glob] == "**") ++glob;
  return glob == globs.size();
}

}  // namespace

void tidy_names(std::vector<std::string>& names) {
  std::ranges::stable_sort(names, [](const auto& a, const auto& b) {
    return std::ranges::lexicographical_compare(a, b, {}, to_lower, to_lower);
  });
  const auto repeats = std::ranges::unique(names, equal_caseless);
  names.erase(repeats.begin(), repeats.end());
}

bool OwnerMatcher::Entry::applies(const std::string& framed, const std::vector<std::string>& parts) {
  const bool may_match = std::ranges::all_of(literals, [&](const auto& literal) { return has(framed, literal); });
  if (rule.regex.empty()) return may_match && globs_match(rule.globs, parts);
  const bool negated = rule.effect == OwnerRule::Effect::owns_the_rest;
  if (!may_match && !negated) return false;
  if (!regex) regex = std::make_shared<RE2>(rule.regex, RE2::Quiet);
  const auto path = std::string_view{framed}.substr(1, framed.size() - 2);
  return regex->ok() && (may_match && RE2::PartialMatch(path, *regex)) != negated;
}

OwnerMatcher::OwnerMatcher(std::vector<OwnerRule> rules) {
  std::unordered_map<Gram, int> counts;
  m_entries.reserve(rules.size());
  for (auto& rule : rules) {
    auto literals = rule.regex.empty() ? literals_of_globs(rule.globs) : literals_of_regex(rule.regex);
    std::erase_if(literals, [](const std::string& literal) { return literal.size() < 2; });
    for (const auto& literal : literals) for_each_gram(literal, [&](Gram gram) { ++counts[gram]; });
    m_entries.push_back({std::move(rule), std::move(literals), nullptr});
  }
  for (std::size_t index = 0; index < m_entries.size(); ++index) {
    const auto& entry = m_entries[index];
    std::optional<std::pair<int, Gram>> rarest;
    for (const auto& literal : entry.literals) {
      for_each_gram(literal, [&](Gram gram) {
        if (const std::pair one{counts[gram], gram}; !rarest || one < *rarest) rarest = one;
      });
    }
    const bool can_file = rarest && entry.rule.effect != OwnerRule::Effect::owns_the_rest;
    (can_file ? m_by_gram[rarest->second] : m_unfiled).push_back(index);
  }
}

std::vector<std::string> OwnerMatcher::owners_of(std::string_view path) {
  const auto views = split(path, "/");
  const std::vector<std::string> parts(views.begin(), views.end());
  const auto framed = '/' + join(parts, "/") + '/';
  auto candidates = m_unfiled;
  for_each_gram(framed, [&](Gram gram) {
    if (const auto found = m_by_gram.find(gram); found != m_by_gram.end())
      candidates.insert(candidates.end(), found->second.begin(), found->second.end());
  });
  sort_without_repeats(candidates);

  std::map<std::size_t, const OwnerRule*> by_section;
  for (const auto index : candidates) {
    auto& entry = m_entries[index];
    if (!entry.applies(framed, parts)) continue;
    auto& holder = by_section[entry.rule.section];
    if (holder == nullptr || holder->effect != OwnerRule::Effect::excludes) holder = &entry.rule;
  }
  std::vector<std::string> owners;
  for (const auto& [section, rule] : by_section) owners.insert(owners.end(), rule->owners.begin(), rule->owners.end());
  tidy_names(owners);
  return owners;
}

std::vector<std::string> OwnerMatcher::all_owners() const {
  std::vector<std::string> owners;
  for (const auto& entry : m_entries) owners.insert(owners.end(), entry.rule.owners.begin(), entry.rule.owners.end());
  tidy_names(owners);
  return owners;
}

}  // namespace redcause
