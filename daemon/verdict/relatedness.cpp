#include "verdict/relatedness.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/word_list.hpp"
#include "model/scan.hpp"
#include "verdict/file_kinds.hpp"

namespace redcause {
namespace {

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
      return !is_one_of(one, "test tests spec specs __tests__ unit src source lib include main java");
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
  return a == b || std::ranges::any_of(languages, [&](auto list) { return is_one_of(a, list) && is_one_of(b, list); });
}

bool same_file(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  return a.ends_with(b) && (a.size() == b.size() || a[a.size() - b.size() - 1] == '/');
}

bool is_prose(const Path& path) {
  return is_markup(path.whole) || is_one_of(path.extension, "png jpg svg") || path.name.starts_with("LICENSE");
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

/// A picture may be what a test compares with, and so may any file among the tests.
bool is_document(const std::string& file) {
  const Path path{file};
  const auto lowered = lower(file);
  const auto words = split(lowered, "/._-");
  const auto has_word = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](std::string_view word) { return is_one_of(word, list); });
  };
  if (has_word(
          "test tests spec specs testdata fixture fixtures golden snapshot snapshots expected template templates") ||
      lowered.starts_with("src/") || has(lowered, "/src/"))
    return false;
  if (is_one_of(path.extension, "png jpg svg")) return has_word("doc docs documentation");
  return is_markup(file) || is_one_of(path.name, "README README.txt LICENSE LICENSE.txt NOTICE AUTHORS CHANGELOG");
}

bool mentions_documents(std::string_view text) {
  const auto lowered = lower(text);
  return std::ranges::any_of(split(lowered, " /\\._-:()[],#'\"`"), [](std::string_view word) {
    return is_one_of(word,
                     "doc docs doctest doctests documentation readme changelog markdown md rst adoc sphinx mkdocs "
                     "spelling link links example examples site license");
  });
}

/// The suites, classes or packages in a test's name, the outermost first.
std::vector<std::string_view> qualifiers_of(std::string_view test) {
  const auto file = file_in_name(test);
  auto parts = name_parts(test.substr(file.size()));
  // The last part is a method, unless it is all there is.
  if (parts.size() > (file.empty() ? 1U : 0U)) parts.pop_back();
  return parts;
}

/// What the failure's test is about, by its name.
std::vector<std::string> topics_of(const Failure& failure) {
  const auto& subject = failure.subject;
  if (subject.empty() || (!failure.file.empty() && has(subject, failure.file))) return {};
  const auto parts = qualifiers_of(subject);
  std::vector<std::string> topics;
  if (!parts.empty()) topics.push_back(topic_of(parts.back()));
  if (failure.file.empty()) {
    if (parts.size() > 1) topics.push_back(topic_of(parts[parts.size() - 2]));
    topics.push_back(Path{file_in_name(subject)}.topic());
  }
  std::erase(topics, "");
  return topics;
}

/// Whether any test may load it: it configures a runner, or lies among the tests and is not one.
bool supports_tests(const Path& path) {
  const auto name = lower(path.name);
  const auto words = split(name, "._-");
  if (is_one_of(name, "conftest.py pytest.ini .pytest.ini .rspec phpunit.xml phpunit.xml.dist") ||
      (!words.empty() && is_one_of(words.front(), "jest vitest playwright cypress karma mocharc setuptests")))
    return true;
  const auto is_named_as_a_test = [](std::string_view word) {
    return word.starts_with("test") || word.ends_with("test") || word.ends_with("tests") || word.ends_with("spec");
  };
  if (std::ranges::any_of(words, is_named_as_a_test))
    return is_one_of(path.topic(), "helper helpers util utils support common base setup main fixtures");
  const auto folders = lower(path.whole.substr(0, path.whole.size() - name.size()));
  return std::ranges::any_of(split(folders, "/"), [](std::string_view folder) {
    return is_one_of(folder, "test tests spec specs testing testdata fixtures __tests__ __mocks__ __snapshots__");
  });
}

/// The folders that the test may be in, each by its own name.
std::vector<std::string_view> folders_of(const Failure& failure) {
  const std::string_view test = failure.subject;
  if (const auto file = file_in_name(test); !file.empty()) return {Path{file}.folder};
  // Go's subtests follow the test, and its package comes before.
  const auto go_test = std::min({test.find(".Test"), test.find(".Example"), test.find(".Fuzz")});
  const bool has_package = go_test != std::string_view::npos;
  auto parts = has_package ? name_parts(test.substr(0, go_test)) : qualifiers_of(test);
  parts.erase(parts.begin(), parts.end() - std::min<std::ptrdiff_t>(std::ssize(parts), has_package ? 1 : 2));
  parts.push_back(Path{failure.file}.folder);
  return parts;
}

}  // namespace

ChangedFiles::ChangedFiles(const Files& files)
    : m_known{files.has_value()},
      m_ci_or_dependencies{touches_ci_or_dependencies(files)},
      m_only_documents{files && !files->empty() && std::ranges::all_of(*files, is_document)} {
  if (!files) return;
  for (const auto& file : *files) {
    const Path path{file};
    m_by_topic.emplace(path.topic(), file);
    m_folders.emplace(path.folder);
    m_paths.insert(file);
    m_has_code = m_has_code || !is_prose(path);
  }
}

Relatedness ChangedFiles::relatedness(const Failure& failure) const {
  if (!m_known) return Relatedness::near;
  if (failure.kind == Kind::dependency && m_ci_or_dependencies) return Relatedness::close;
  const auto named = [&](const std::string& topic) {
    const auto [first, last] = m_by_topic.equal_range(topic);
    return std::ranges::subrange{first, last} | std::views::values;
  };
  for (const auto& topic : topics_of(failure)) {
    if (!std::ranges::all_of(named(topic), [](const std::string& file) { return is_prose(Path{file}); }))
      return Relatedness::close;
  }
  auto result = failure.file.empty() && m_has_code ? Relatedness::near : Relatedness::far;
  // `file` is where it was raised, which need not be the test's own file.
  for (const auto name : {std::string_view{failure.file}, file_in_name(failure.subject)}) {
    if (name.empty()) continue;
    const Path failing{name};
    if (!failing.folder.empty() && m_folders.contains(failing.folder)) result = std::min(result, Relatedness::near);
    for (const auto& file : named(failing.topic())) result = std::min(result, to_file(Path{file}, failing));
  }
  return result;
}

bool ChangedFiles::surround(const Failure& failure) const {
  auto topics = std::vector{Path{failure.file}.topic(), Path{file_in_name(failure.subject)}.topic()};
  if (const auto parts = qualifiers_of(failure.subject); !parts.empty()) topics.push_back(topic_of(parts.back()));
  std::erase(topics, "");
  auto folders = folders_of(failure);
  std::erase(folders, "");
  const bool is_go = tool_of(failure.pattern) == "go" || failure.file.ends_with(".go");
  return std::ranges::any_of(m_paths, [&](const std::string& file) {
    if (is_document(file)) return false;
    const Path path{file};
    // Go's root package is not named after a folder, and a log may name no package.
    if (is_go && path.extension == "go" && (path.folder.empty() || !has(failure.subject, "."))) return true;
    const auto steps = split(file, "/");
    const auto is_in = [&](std::string_view folder) {
      return folder == path.folder || (steps.size() > 1 && folder == steps[steps.size() - 2]);
    };
    const auto is_about = [&](const std::string& topic) {
      return topic == path.topic() || topic == topic_of(path.folder);
    };
    return supports_tests(path) || std::ranges::any_of(topics, is_about) || std::ranges::any_of(folders, is_in);
  });
}

bool ChangedFiles::are_unrelated_documents(std::string_view job, const Failure& failure) const {
  // A linter, or a script that no pattern knows, may well read documents.
  const auto kind = failure.kind;
  if (!m_only_documents || kind == Kind::lint || kind == Kind::opaque || kind == Kind::error) return false;
  return relatedness(failure) != Relatedness::close && !mentions_documents(job) &&
         !mentions_documents(failure.subject) && !mentions_documents(failure.file) &&
         !mentions_documents(failure.message);
}

bool ChangedFiles::overlap(const ChangedFiles& other) const {
  if (m_paths.size() > other.m_paths.size()) return other.overlap(*this);
  return std::ranges::any_of(m_paths, [&](const std::string& path) { return other.m_paths.contains(path); });
}

bool touches_ci_or_dependencies(const Files& changed) {
  return changed && std::ranges::any_of(*changed, sets_up_jobs);
}

}  // namespace redcause
