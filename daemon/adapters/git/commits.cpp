#include "adapters/git/commits.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <re2/re2.h>

namespace redcause {
namespace {

constexpr std::size_t max_files = 5000;
/// The end of the year 9999. Git takes any date, but an event does not.
constexpr Time last_time = 253'402'300'799;

/// A list that is cut short would make failures look unrelated, so a long one counts as unknown.
Files files_in(const std::vector<std::string_view>& paths) {
  if (paths.size() > max_files) return std::nullopt;
  std::vector<std::string> files;
  files.reserve(paths.size());
  for (const auto path : paths) files.push_back(printable(path, 4000));
  return files;
}

}  // namespace

std::string repo_in_url(std::string_view url) {
  static const RE2 form{R"((?:[a-zA-Z+]+://[^/]*/|[^/:]+:)/*([^?#]+?)(?:\.git)?/*)"};
  std::string path;
  return RE2::FullMatch(trim(url), form, &path) ? std::string{trim(printable(path, 4000))} : "";
}

void read_message(std::string_view message, Commit& commit) {
  static const RE2 revert{R"((?m)^This reverts commit ([0-9a-f]{64}|[0-9a-f]{40})\b)"};
  static const std::array<RE2, 4> landings{
      RE2{R"(\AMerge pull request #(\d{1,9})\b)"}, RE2{R"(\A.*\(#(\d{1,9})\)\s*(?:\n|\z))"},
      RE2{R"((?m)^See merge request \S*!(\d{1,9})\s*$)"}, RE2{R"((?m)^Pull Request resolved: \S+/pull/(\d{1,9})\s*$)"}};
  RE2::PartialMatch(message, revert, &commit.reverts);
  for (const auto& landing : landings) {
    if (RE2::PartialMatch(message, landing, &commit.pr)) return;
  }
}

std::vector<Commit> first_parents(const Git& git, const Commit& blank, const std::string& tip, const std::string& known,
                                  int limit) {
  if (!is_commit_id(tip)) return {};
  // No message or path holds a NUL, and none is empty, so two in a row start a commit.
  std::vector<std::string> words{"-c",
                                 "log.showRoot=false",
                                 "-c",
                                 "log.diffMerges=separate",
                                 "-c",
                                 "diff.relative=false",
                                 "log",
                                 "--first-parent",
                                 "-m",
                                 "-z",
                                 "--name-only",
                                 "--no-renames",
                                 "--no-show-signature",
                                 "--ignore-missing",
                                 "--format=%x00%x00%H %ct %P%n%ae%n%B%x00",
                                 fmt::format("-{}", limit),
                                 tip};
  if (is_commit_id(known)) words.push_back('^' + known);
  const auto out = git.run(std::move(words)).out;
  std::vector<Commit> commits;
  static const RE2 header{R"((?s)([0-9a-f]{40,64}) (\d{1,12}) ([0-9a-f]*)[^\n]*\n([^\n]*)\n(.*))", RE2::Latin1};
  std::vector<std::string_view> paths;
  const auto end_commit = [&] {
    if (!commits.empty() && !commits.back().parent.empty()) commits.back().files = files_in(paths);
    paths.clear();
  };
  for (auto part : split(out, std::string_view{"\0", 1})) {
    auto commit = blank;
    std::string message;
    const bool starts = part.data() >= out.data() + 2 && *(part.data() - 2) == '\0';
    if (starts && RE2::FullMatch(part, header, &commit.sha, &commit.time, &commit.parent, &commit.author, &message)) {
      end_commit();
      commit.author = printable(commit.author);
      commit.time = std::clamp<Time>(commit.time, 1, last_time);
      read_message(message, commit);
      commits.push_back(std::move(commit));
    } else if (!trim(part).empty()) {
      paths.push_back(part.substr(part.starts_with('\n') ? 1 : 0));
    }
  }
  end_commit();
  if (!commits.empty() && commits.back().parent.empty()) {
    if (const auto hidden = git.parents(commits.back().sha); !hidden.empty()) commits.back().parent = hidden.front();
  }
  return commits;
}

void describe_change(const Git& git, Change& change, const std::string& base, const std::string& tip) {
  if (!is_commit_id(base) || !is_commit_id(tip) || base == tip) return;
  const auto names = git.run({"diff-tree", "-r", "-z", "--name-only", "--no-renames", base, tip});
  if (names.status != 0) return;
  change.files = files_in(split(names.out, std::string_view{"\0", 1}));
  const auto id = git.line({"patch-id", "--stable"}, git.run({"diff-tree", "-p", "--no-renames", base, tip}).out);
  change.patch_id = id.substr(0, id.find(' '));
}

Time commit_time(const Git& git, const std::string& sha) {
  const auto text = is_commit_id(sha) ? git.line({"log", "-1", "--no-show-signature", "--format=%ct", sha}) : "";
  return text.empty() ? 0 : std::max<Time>(std::min<Time>(std::strtoll(text.c_str(), nullptr, 10), now()), 1);
}

}  // namespace redcause
