#include "adapters/forge/hosts/workflow_trigger.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "adapters/forge/net/fields.hpp"
#include "base/text.hpp"

namespace redcause::bot {
namespace {

using Words = std::vector<std::string_view>;

/// The words that follow `pull_request` under `on`, up to the next line that is indented no further.
std::optional<Words> words_of_trigger(std::string_view text) {
  std::optional<Words> found;
  std::size_t depth = 0;
  bool is_in_triggers = false;
  for (const auto line : split(text, "\r\n")) {
    auto words = split(line.substr(0, line.find('#')), " \t:,[]{}\"'");
    if (words.empty()) continue;
    const auto indent = line.find_first_not_of(" \t");
    if (found && indent <= depth) break;
    if (indent == 0 && words.front() != "-") is_in_triggers = words.front() == "on";
    std::erase(words, "-");
    if (found) {
      found->insert(found->end(), words.begin(), words.end());
    } else if (const auto event = std::ranges::find(words, "pull_request"); is_in_triggers && event != words.end()) {
      found.emplace(event + 1, words.end());
      depth = indent;
    }
  }
  return found;
}

/// The last pattern that matches decides.
bool selects(const Words& patterns, std::string_view branch) {
  bool selected = false;
  for (const auto pattern : patterns) {
    const bool excludes = pattern.starts_with('!');
    if (glob_matches(pattern.substr(excludes ? 1 : 0), branch)) selected = !excludes;
  }
  return selected;
}

}  // namespace

bool runs_on_every_pull(std::string_view text, std::string_view target) {
  const auto words = words_of_trigger(text);
  if (!words) return false;
  std::map<std::string_view, Words> filters;
  std::string_view filter;
  for (const auto word : *words) {
    if (is_among(word, "branches branches-ignore paths paths-ignore types")) {
      filters.try_emplace(filter = word);
    } else {
      filters[filter].push_back(word);
    }
  }
  if (filters.contains("paths") || filters.contains("paths-ignore")) return false;
  if (filters.contains("types") && !(selects(filters["types"], "opened") && selects(filters["types"], "synchronize")))
    return false;
  return (!filters.contains("branches") || selects(filters["branches"], target)) &&
         !selects(filters["branches-ignore"], target);
}

}  // namespace redcause::bot
