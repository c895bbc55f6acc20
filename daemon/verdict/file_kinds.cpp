#include "verdict/file_kinds.hpp"

#include <string>

#include "base/text.hpp"
#include "base/word_list.hpp"

namespace redcause {
namespace {

std::string name_in(std::string_view path) {
  return lower(path.substr(path.rfind('/') + 1));
}

bool has_extension(std::string_view name, std::string_view extensions) {
  return has(name, ".") && is_one_of(name.substr(name.rfind('.') + 1), extensions);
}

}  // namespace

bool is_markup(std::string_view path) {
  return has_extension(name_in(path), "md rst adoc");
}

bool lists_installed_packages(std::string_view path) {
  const auto name = name_in(path);
  // Cargo, Go, Maven and Gradle fetch what each commit lists as part of the command.
  if (name == "cargo.lock") return false;
  return name.starts_with("requirements") || name.starts_with("dockerfile") || has_extension(name, "lock gemspec") ||
         has(name, "-lock.") || path.starts_with(".github/workflows/") ||
         is_one_of(name,
                   "package.json pyproject.toml setup.py setup.cfg pipfile environment.yml gemfile composer.json "
                   "conanfile.txt conanfile.py vcpkg.json .tool-versions .python-version .nvmrc .gitlab-ci.yml");
}

bool sets_up_jobs(std::string_view path) {
  const auto name = name_in(path);
  return lists_installed_packages(path) || has(name, ".lock.") ||
         is_one_of(path.substr(0, path.find('/')), ".github .gitlab .ci ci .circleci .buildkite docker") ||
         has_extension(name, "lock gradle csproj bazel bzl cmake sh ps1 mk") ||
         is_one_of(name,
                   "cmakelists.txt makefile .travis.yml jenkinsfile azure-pipelines.yml .gitmodules .npmrc tox.ini "
                   "cargo.toml go.mod go.sum pom.xml build.gradle.kts build.sbt mix.exs workspace");
}

std::string_view file_in_name(std::string_view test) {
  // A path may have spaces only where "::" shows its end.
  for (const auto file : {test.substr(0, test.find_first_of(" :[")), test.substr(0, test.find("::"))}) {
    const bool is_path = file != test || has(file, "/");
    if (is_path && has(file, ".") &&
        is_one_of(file.substr(file.rfind('.') + 1),
                  "py js jsx ts tsx mjs cjs mts cts rb php dart lua exs rs c cc cpp R t sh bats feature"))
      return file;
  }
  return {};
}

}  // namespace redcause
