#include "adapters/clone/owners_file.hpp"

#include <map>
#include <stdexcept>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"

namespace redcause {
namespace {

struct Entry {
  std::string object;
  std::size_t bytes = 0;
};
using Entries = std::map<std::string, Entry, std::less<>>;

std::string output_of(const Git& git, std::vector<std::string> words) {
  auto result = git.run(std::move(words));
  if (result.status != 0) throw std::runtime_error{"git failed: " + std::string{trim(result.err)}};
  return std::move(result.out);
}

/// The files that say something of owners or of the forge.
Entries entries_at(const Git& git, const std::string& commit) {
  static const RE2 form{R"(\d+ blob (\S+) +(\d+)\t(.+))"};
  const auto listing =
      output_of(git, {"ls-tree", "-r", "--long", "--full-tree", commit, "--", "CODEOWNERS", "docs/CODEOWNERS",
                      ".github/CODEOWNERS", ".gitlab/CODEOWNERS", ".gitlab-ci.yml", ".gitea"});
  Entries entries;
  for (const auto line : split(listing, "\n")) {
    Entry entry;
    if (std::string path; RE2::FullMatch(line, form, &entry.object, &entry.bytes, &path)) entries[path] = entry;
  }
  return entries;
}

ForgeKind likely_forge(const Git& git, const Entries& entries) {
  static const RE2 named{R"((?i)^(?:\w+://)?(?:[^/]*@)?[^/:]*(github|gitlab|gitea|forgejo|codeberg))"};
  if (std::string name; RE2::PartialMatch(git.line({"config", "remote.origin.url"}), named, &name))
    return enum_named<ForgeKind>(name).value_or(ForgeKind::gitea);
  if (entries.contains(".github/CODEOWNERS")) return ForgeKind::github;
  for (const auto& [path, entry] : entries) {
    if (path.starts_with(".gitea/")) return ForgeKind::gitea;
    if (path.starts_with(".gitlab")) return ForgeKind::gitlab;
  }
  return ForgeKind::github;
}

}  // namespace

OwnersFile owners_file_at(const Git& git, const std::string& commit, std::optional<ForgeKind> forge) {
  const auto entries = entries_at(git, commit);
  OwnersFile file{.commit = commit, .time = now(), .source = Trust::forge};
  if (entries.empty()) return file;
  file.forge = forge ? *forge : likely_forge(git, entries);
  for (const auto path : owners_paths(file.forge)) {
    const auto found = entries.find(path);
    if (found == entries.end()) continue;
    if (found->second.bytes > max_owners_bytes)
      throw std::runtime_error{fmt::format("{} has over {} MiB, and is not read", path, max_owners_bytes >> 20U)};
    file.path = path;
    file.text = plain_lines(output_of(git, {"cat-file", "blob", found->second.object}));
    break;
  }
  return file;
}

}  // namespace redcause
