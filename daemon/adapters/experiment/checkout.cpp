#include "adapters/experiment/checkout.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/sorted.hpp"
#include "base/text.hpp"

namespace redcause {
namespace {

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

}  // namespace

Checkout::Checkout() {
  const auto found = run_captured({"git", "rev-parse", "--show-toplevel"});
  if (found.status != 0) throw InputError{"this needs a git checkout: " + first_line(found.err)};
  m_root = std::filesystem::canonical(first_line(found.out));
  if (git({"rev-parse", "--verify", "--quiet", "HEAD"}).status != 0) {
    throw InputError{"this checkout has no commit yet, so there is nothing to compare with"};
  }
}

ProgramResult Checkout::git(std::vector<std::string> words) const {
  // `git status` would otherwise rewrite the index.
  words.insert(words.begin(), {"git", "--no-optional-locks", "-C", m_root});
  return run_captured(words);
}

std::string Checkout::git_line(std::vector<std::string> words) const {
  const auto result = git(std::move(words));
  return result.status == 0 ? first_line(result.out) : "";
}

std::vector<std::string> Checkout::git_list(std::vector<std::string> words) const {
  const auto command = words.front();
  const auto result = git(std::move(words));
  if (result.status != 0) throw std::runtime_error{fmt::format("git {} failed: {}", command, first_line(result.err))};
  const auto items = split(result.out, {"\0", 1});
  return {items.begin(), items.end()};
}

std::string Checkout::advice_if_shallow() const {
  const bool shallow = git_line({"rev-parse", "--is-shallow-repository"}) == "true";
  return shallow ? "; this clone is shallow, so run `git fetch --unshallow` first" : "";
}

std::string Checkout::commit_named(const std::string& revision, std::string_view flag) const {
  auto id = git_line({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (!id.empty()) return id;
  const auto advice = advice_if_shallow();
  throw InputError{fmt::format("{} is \"{}\", which is no commit of this checkout{}", flag, printable(revision, 100),
                               advice.empty() ? "; correct it, or run `git fetch` first" : advice)};
}

std::vector<std::string> Checkout::trunk_refs() const {
  const auto listed = git(
      {"for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin", "refs/remotes/upstream"});
  const auto refs = split(listed.out, "\n");
  const auto branch = git_line({"symbolic-ref", "--quiet", "--short", "HEAD"});
  const auto find = [&](std::initializer_list<std::string> places, const std::string& name, bool may_be_own) {
    std::vector<std::string> found;
    for (const auto& place : places) {
      const auto is_it = [&](std::string_view ref) {
        return ref.starts_with(fmt::format("{}{} ", place, name)) &&
               (may_be_own || !ref.ends_with(fmt::format(" {}{}", place, branch)));
      };
      if (std::ranges::any_of(refs, is_it)) found.push_back(place + name);
    }
    return found;
  };
  const std::initializer_list<std::string> remotes{"refs/remotes/upstream/", "refs/remotes/origin/"};
  // Look past the remote's HEAD too: in a clone of another checkout, it is whichever branch that checkout was on.
  for (const auto* name : {"HEAD", "main", "master"}) {
    if (auto found = find(remotes, name, false); !found.empty()) return found;
  }
  // These come second, since a local trunk may hold commits that are not pushed.
  for (const auto* name : {"main", "master", "trunk", "develop"}) {
    if (auto found = find({"refs/heads/"}, name, true); !found.empty()) return found;
  }
  return advice_if_shallow().empty() ? find(remotes, "HEAD", true) : std::vector<std::string>{};
}

bool Checkout::is_on_unpublished_trunk() const {
  return trunk_refs() == std::vector{git_line({"symbolic-ref", "--quiet", "HEAD"})};
}

std::string Checkout::merge_base(const std::string& named) const {
  if (!named.empty()) {
    const auto commit = commit_named(named, "--base");
    const auto base = git_line({"merge-base", "HEAD", commit});
    // A shallow clone may hold both ends, and nothing that joins them.
    return base.empty() ? commit : base;
  }
  auto trunks = trunk_refs();
  if (!trunks.empty()) {
    const auto name = trunks.front();
    // With several, git gives the latest commit that HEAD shares with any.
    trunks.insert(trunks.begin(), {"merge-base", "HEAD"});
    if (auto base = git_line(trunks); !base.empty()) return base;
    throw InputError{
        fmt::format("HEAD shares no commit with {}{}; or name the base with --base", name, advice_if_shallow())};
  }
  throw InputError{
      "cannot tell the base, since there is no branch main or master here; fetch trunk, as in `git fetch origin "
      "main:refs/remotes/origin/main`, or name the base with --base" +
      advice_if_shallow()};
}

std::vector<std::string> Checkout::changed_between(const std::string& from, const std::string& to) const {
  return git_list({"diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to});
}

std::vector<std::string> Checkout::uncommitted(bool with_untracked) const {
  auto entries = git_list({"status", "--porcelain", "-z", "--no-renames",
                           with_untracked ? "--untracked-files=all" : "--untracked-files=no"});
  for (auto& entry : entries) entry.erase(0, std::string_view{"XY "}.size());
  return entries;
}

std::vector<std::string> Checkout::ignored() const {
  return git_list({"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"});
}

Difference difference_from(const Checkout& checkout, const std::string& base, std::vector<std::string> uncommitted,
                           std::filesystem::file_time_type first_run) {
  Difference difference{checkout.changed_between(base, "HEAD"), std::move(uncommitted), now(), first_run};
  auto& files = difference.files;
  files.insert(files.end(), difference.uncommitted.begin(), difference.uncommitted.end());
  sort_without_repeats(files);
  for (const auto& file : files) {
    struct stat status{};
    if (::lstat((checkout.root() / file).c_str(), &status) == 0) {
      difference.since = std::min<Time>(difference.since, status.st_mtime);
    }
  }
  // Use the commits' dates too. Switching branches resets the files' times, long after something may have been built
  // from them.
  const auto dates = checkout.git({"log", "--no-show-signature", "--format=%at", base + "..HEAD"}).out;
  for (const auto date : split(dates, "\n")) {
    difference.since = std::min<Time>(difference.since, std::stoll(std::string{date}));
  }
  return difference;
}

}  // namespace redcause
