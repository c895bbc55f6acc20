#include "views/owners.hpp"

#include <algorithm>

#include "model/scan.hpp"
#include "store/owners.hpp"
#include "verdict/file_kinds.hpp"
#include "views/codeowners/matcher.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

using Paths = std::vector<std::string>;

/// A name that this many files have says nothing of where one is.
constexpr int max_namesakes = 32;

/// Reading a large file takes longer than a list, so each thread keeps what it read last.
std::shared_ptr<OwnerMatcher> matcher_of(Database& db, const std::string& repo) {
  thread_local std::map<std::string, std::pair<Hash, std::shared_ptr<OwnerMatcher>>> kept;
  const auto version = owners_version(db, repo);
  if (!version) return nullptr;
  auto& [kept_version, matcher] = kept[repo];
  if (!matcher || kept_version != *version) {
    const auto file = load_owners_file(db, repo).value_or(OwnersFile{});
    matcher = std::make_shared<OwnerMatcher>(read_owner_rules(file.forge, file.text));
    kept_version = *version;
  }
  return matcher;
}

bool ends_in(std::string_view path, std::string_view end) {
  return path.ends_with(end) && (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

/// A tool may print a path from a folder below the root, or from above it, or only the file's name.
Paths paths_of_file(Database& db, const std::string& repo, std::string_view file) {
  if (is_trunk_path(db, repo, file)) return {std::string{file}};
  const bool is_absolute = file.starts_with('/') || has(file, ":/");
  if (!is_absolute) {
    auto paths = trunk_paths_named(db, repo, file.substr(file.rfind('/') + 1), max_namesakes);
    if (paths.size() == max_namesakes) return has(file, "/") ? Paths{std::string{file}} : Paths{};
    std::erase_if(paths, [&](const std::string& path) { return !ends_in(path, file); });
    return paths.empty() ? Paths{std::string{file}} : paths;
  }
  for (auto rest = file; has(rest, "/");) {
    rest.remove_prefix(rest.find('/') + 1);
    if (is_trunk_path(db, repo, rest)) return {std::string{rest}};
  }
  const auto checkout = '/' + repo.substr(repo.rfind('/') + 1) + '/';
  const auto root = file.find(checkout);
  return root == std::string_view::npos ? Paths{} : Paths{std::string{file.substr(root + checkout.size())}};
}

/// The files named after a test's class, as PoolTest.java is for com.acme.PoolTest.drains.
Paths paths_of_test(Database& db, const std::string& repo, std::string_view test) {
  constexpr std::size_t parts_tried = 3;
  const auto parts = name_parts(test);
  for (auto end = parts.size(); end > 0 && end + parts_tried > parts.size(); --end) {
    const auto stem = std::string{parts[end - 1]} + '.';
    auto paths = trunk_paths_named(db, repo, stem, max_namesakes);
    if (paths.size() == max_namesakes) return {};
    if (paths.empty()) continue;
    // Its package may tell namesakes apart.
    const auto place = end > 1 ? '/' + std::string{parts[end - 2]} + '/' + stem : stem;
    const auto is_elsewhere = [&](const std::string& path) { return !has('/' + path, place); };
    if (!std::ranges::all_of(paths, is_elsewhere)) std::erase_if(paths, is_elsewhere);
    return paths;
  }
  return {};
}

}  // namespace

std::vector<std::string> OwnerFinder::of(const std::string& repo, const Failure& failure) {
  const auto [found, added] = m_matchers.try_emplace(repo);
  if (added) found->second = matcher_of(m_db, repo);
  if (!found->second) return {};
  // The failure's `file` may be a library's, unless it is the test's own and only printed more fully.
  auto file = file_in_name(failure.subject);
  if (file.empty() || ends_in(failure.file, file)) file = failure.file;
  const auto paths = file.empty() ? paths_of_test(m_db, repo, failure.subject) : paths_of_file(m_db, repo, file);
  if (paths.empty()) return {};
  // Where it may be any of several files, only those who own them all are sure to own it.
  auto owners = found->second->owners_of(paths.front());
  for (std::size_t i = 1; i < paths.size() && !owners.empty(); ++i) {
    const auto others = found->second->owners_of(paths[i]);
    std::erase_if(owners, [&](const std::string& owner) { return !is_owned_by(others, owner); });
  }
  return owners;
}

bool is_owned_by(const std::vector<std::string>& owners, std::string_view wanted) {
  wanted = trim(wanted);
  if (wanted.empty()) return true;
  if (equal_caseless(wanted, "none")) return owners.empty();
  return std::ranges::any_of(owners, [&](std::string_view owner) {
    return equal_caseless(owner, wanted) || (owner.starts_with('@') && equal_caseless(owner.substr(1), wanted));
  });
}

json::array names_json(const std::vector<std::string>& names) {
  json::array array(names.begin(), names.end());
  return array;
}

json::object owners_json(const OwnersFile& file, const std::vector<std::string_view>& paths) {
  OwnerMatcher matcher{read_owner_rules(file.forge, file.text)};
  json::array problems;
  for (const auto& bad : bad_owner_lines(file.forge, file.text))
    problems.push_back(json::object{{"line", bad.line}, {"text", bad.text}, {"why", bad.why}});
  json::array owned;
  for (auto path : paths) {
    if (path.starts_with("./")) path.remove_prefix(2);
    owned.push_back(json::object{{"path", printable(path, 4096)}, {"owners", names_json(matcher.owners_of(path))}});
  }
  const bool exists = !file.path.empty();
  return {{"repo", or_null(file.repo)},
          {"forge", or_null(exists ? name_of(file.forge) : "")},
          {"file", or_null(file.path)},
          {"commit", or_null(file.commit)},
          {"owners", names_json(matcher.all_owners())},
          {"problems", std::move(problems)},
          {"paths", std::move(owned)}};
}

}  // namespace redcause
