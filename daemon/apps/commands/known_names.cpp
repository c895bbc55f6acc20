#include "apps/commands/known_names.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "apps/commands/fields.hpp"
#include "base/error.hpp"
#include "base/sorted.hpp"
#include "base/text.hpp"
#include "views/owners.hpp"

namespace redcause {
namespace {

std::string known_ones(std::vector<std::string> names) {
  sort_without_repeats(names);
  return names.empty() ? "none is known" : "known: " + printable(join(names, ", "), 300);
}

}  // namespace

void refuse_unknown_names(Client& client, const std::string& repo, const std::string& owner) {
  if (repo.empty() && owner.empty()) return;
  std::vector<std::string> repos;
  const auto listed = client.call(get("/v1/repos", {})).json;
  for (const auto& each : listed.at("repos").as_array()) repos.push_back(field(each.as_object(), "repo"));
  if (!repo.empty() && std::ranges::count(repos, repo) == 0)
    throw NotFound{fmt::format("no repository named \"{}\" has any runs; {}", printable(repo), known_ones(repos))};
  // What would match a file with no owner is no name.
  if (is_owned_by({}, owner)) return;
  std::vector<std::string> owners;
  for (const auto& one : repo.empty() ? repos : std::vector{repo}) {
    const auto file = client.call(get("/v1/owners", {{"repo", one}})).json;
    for (const auto& name : file.at("owners").as_array()) owners.emplace_back(name.as_string());
  }
  if (!is_owned_by(owners, owner))
    throw NotFound{fmt::format("CODEOWNERS has no owner \"{}\"; {}", printable(owner), known_ones(owners))};
}

}  // namespace redcause
