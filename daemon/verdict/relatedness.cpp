#include "verdict/relatedness.hpp"

#include <algorithm>
#include <array>

#include "model/scan.hpp"

namespace redcause {
namespace {

bool is_listed(std::string_view word, std::string_view list) {
  for (auto at = list.find(word); !word.empty() && at != std::string_view::npos; at = list.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

/// What a test or its file is about: "pool" for test_pool, PoolTest and pool_spec.
std::string topic_of(std::string_view name) {
  auto topic = lower(name);
  std::erase_if(topic, [](char c) { return !is_alnum(c); });
  if (topic.starts_with("test")) topic.erase(0, 4);
  for (const std::string_view suffix : {"unittest", "testcase", "tests", "test", "spec", "suite"}) {
    if (topic.ends_with(suffix)) topic.resize(topic.size() - suffix.size());
  }
  return topic;
}

struct Path {
  explicit Path(std::string_view path) : whole{path} {
    const auto slash = path.rfind('/');
    name = path.substr(slash + 1);
    auto folders = split(path.substr(0, slash + 1), "/");
    std::ranges::reverse(folders);
    // These say nothing of which part of the project a file is in.
    const auto telling = std::ranges::find_if(folders, [](auto one) {
      return !is_listed(one, "test tests spec specs __tests__ unit src source lib include main java");
    });
    if (telling != folders.end()) folder = *telling;
    if (has(name, ".")) extension = name.substr(name.rfind('.') + 1);
  }

  [[nodiscard]] std::string topic() const { return topic_of(name.substr(0, name.find('.'))); }

  std::string_view whole, name, folder, extension;
};

bool same_language(std::string_view a, std::string_view b) {
  static constexpr std::array<std::string_view, 4> languages{
      "c cc cpp cxx h hh hpp cu cuh m mm", "js jsx ts tsx mjs cjs vue", "java kt scala groovy", "py pyi pyx"};
  return a == b || std::ranges::any_of(languages, [&](auto list) { return is_listed(a, list) && is_listed(b, list); });
}

bool same_file(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  return a.ends_with(b) && (a.size() == b.size() || a[a.size() - b.size() - 1] == '/');
}

bool is_prose(const Path& path) {
  return is_listed(path.extension, "md rst adoc png jpg svg") || path.name.starts_with("LICENSE");
}

Relatedness to_file(const Path& changed, const Path& failing) {
  if (same_file(changed.whole, failing.whole)) return Relatedness::close;
  const bool same_folder = !failing.folder.empty() && changed.folder == failing.folder;
  if (changed.topic() == failing.topic()) {
    const bool may_be_its_own = same_folder || failing.folder.empty() || changed.folder.empty();
    return may_be_its_own && same_language(changed.extension, failing.extension) ? Relatedness::close
                                                                                 : Relatedness::near;
  }
  return same_folder ? Relatedness::near : Relatedness::far;
}

}  // namespace

Relatedness relatedness(const Files& changed, const Failure& failure) {
  if (!changed) return Relatedness::near;
  const Path failing{failure.file};
  std::vector<std::string> topics;
  if (failure.subject != failure.file) {
    auto parts = name_parts(failure.subject);
    // The last part is a method, unless it is all there is.
    if (parts.size() > 1) parts.pop_back();
    if (!parts.empty() && !has(failure.subject, failure.file.empty() ? "\n" : failure.file)) {
      topics.push_back(topic_of(parts.back()));
      if (failure.file.empty() && parts.size() > 1) topics.push_back(topic_of(parts[parts.size() - 2]));
    }
    std::erase(topics, "");
  }

  auto result = Relatedness::far;
  for (const auto& file : *changed) {
    const Path path{file};
    if (!failure.file.empty()) result = std::min(result, to_file(path, failing));
    if (is_prose(path)) continue;
    if (failure.file.empty()) result = std::min(result, Relatedness::near);
    if (std::ranges::count(topics, path.topic()) > 0) result = Relatedness::close;
  }
  if (failure.kind == Kind::dependency && touches_ci_or_dependencies(changed)) return Relatedness::close;
  return result;
}

bool touches_ci_or_dependencies(const Files& changed) {
  return changed && std::ranges::any_of(*changed, [](const std::string& file) {
           const Path path{file};
           const auto name = lower(path.name);
           return is_listed(file.substr(0, file.find('/')), ".github .gitlab .ci ci .circleci .buildkite docker") ||
                  name == "cmakelists.txt" || name == "makefile" || name.starts_with("requirements") ||
                  name.starts_with("dockerfile") || has(name, "lock.") ||
                  is_listed(path.extension, "lock gradle csproj gemspec bazel bzl cmake sh ps1 mk") ||
                  is_listed(
                      name,
                      ".gitlab-ci.yml .travis.yml jenkinsfile azure-pipelines.yml .gitmodules package.json .npmrc "
                      "pyproject.toml setup.py setup.cfg tox.ini environment.yml cargo.toml go.mod go.sum pom.xml "
                      "build.gradle.kts build.sbt gemfile composer.json mix.exs conanfile.txt vcpkg.json workspace");
         });
}

}  // namespace redcause
