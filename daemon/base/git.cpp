#include "base/git.hpp"

#include <filesystem>

#include "base/text.hpp"

namespace redcause {
namespace {

constexpr std::chrono::minutes patience{5};

}  // namespace

bool is_commit_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Git::Git(const std::string& folder, std::stop_token stop) : m_stop{std::move(stop)} {
  if (folder.empty()) return;
  // Named like this, git also opens a repository that another user keeps up to date.
  std::error_code error;
  m_prefix.push_back("--git-dir=" + (std::filesystem::exists(folder + "/.git", error) ? folder + "/.git" : folder));
}

ProgramResult Git::run(std::vector<std::string> words, std::string_view input) const {
  words.insert(words.begin(), m_prefix.begin(), m_prefix.end());
  auto result = run_captured(words, {.input = input, .patience = patience, .stop = m_stop});
  if (result.status != 0) result.out.clear();
  return result;
}

std::string Git::line(std::vector<std::string> words, std::string_view input) const {
  const auto out = run(std::move(words), input).out;
  return out.substr(0, out.find('\n'));
}

std::vector<std::string> Git::parents(const std::string& sha) const {
  std::vector<std::string> found;
  const auto text = is_commit_id(sha) ? run({"cat-file", "commit", sha}).out : "";
  for (const auto header : split(std::string_view{text}.substr(0, text.find("\n\n")), "\n")) {
    if (header.starts_with("parent ")) found.emplace_back(header.substr(7));
  }
  return found;
}

std::string Git::default_branch() const {
  constexpr std::string_view prefix = "refs/remotes/origin/";
  const auto name = line({"symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"});
  return name.starts_with(prefix) ? name.substr(prefix.size()) : "";
}

}  // namespace redcause
