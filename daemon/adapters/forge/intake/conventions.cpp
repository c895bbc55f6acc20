#include "adapters/forge/intake/conventions.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace redcause::bot {
namespace {

constexpr std::size_t full_sha = 40;

std::string_view first_line(std::string_view text) {
  return trim(text.substr(0, text.find('\n')));
}

std::string_view leading_sha(std::string_view text) {
  return text.substr(0, text.find_first_not_of("0123456789abcdef"));
}

/// The number in "#12", "!12", "acme/app#12" or a PR's address, at the start of a text in lower case.
std::int64_t reference(std::string_view text, const std::string& repo) {
  text = trim(text);
  if (text.starts_with("http")) {
    text = after(text.substr(0, text.find(' ')), '/' + repo + '/');
    return leading_number(after(text, text.starts_with("pull/") ? "pull/" : "-/merge_requests/"));
  }
  if (text.starts_with(repo)) text.remove_prefix(repo.size());
  return text.starts_with('#') || text.starts_with('!') ? leading_number(text.substr(1)) : 0;
}

/// The reference that follows one of the `openings` at the start of a line.
std::int64_t reference_after(std::string_view message, const std::string& repo,
                             std::initializer_list<std::string_view> openings) {
  const auto text = lower(message);
  for (const auto line : split(text, "\r\n")) {
    for (const auto opening : openings) {
      if (!line.starts_with(opening)) continue;
      if (const auto number = reference(line.substr(opening.size()), lower(repo)); number != 0) return number;
    }
  }
  return 0;
}

/// The first "#12", "!12" or PR's address anywhere in a text.
std::int64_t first_reference(std::string_view text) {
  for (const auto* marker : {"/pull/", "/pulls/", "/merge_requests/", "#", "!"}) {
    if (const auto number = leading_number(after(text, marker)); number != 0) return number;
  }
  return 0;
}

}  // namespace

std::int64_t landed_pull(std::string_view message, const std::string& repo) {
  const auto subject = first_line(message);
  if (const auto number = reference_after(subject, repo, {"merge pull request", "auto merge of"}); number != 0)
    return number;
  // Gitea: Merge pull request 'TITLE' (#12) from BRANCH into TARGET
  if (const auto end = subject.rfind("' (#");
      subject.starts_with("Merge pull request '") && end != std::string_view::npos)
    return leading_number(subject.substr(end + 4));
  if (const auto open = subject.rfind("(#"); open != std::string_view::npos) {
    const auto number = leading_number(subject.substr(open + 2));
    if (subject.substr(open + 2) == std::to_string(number) + ')') return number;
  }
  // A revert may quote the message of what it undoes.
  if (subject.starts_with("Revert \"") && !has(message, "\nSee merge request")) return 0;
  return reference_after(message, repo, {"see merge request", "pull request resolved:", "pr-url:", "pull-request:"});
}

std::string reverted_commit(std::string_view message) {
  const auto sha = leading_sha(after(message, "\nThis reverts commit "));
  return sha.size() >= full_sha ? std::string{sha} : "";
}

std::int64_t reverted_pull(std::string_view message, const std::string& repo) {
  return reference_after(message, repo, {"reverts ", "reverted ", "this reverts merge request"});
}

std::int64_t relanded_pull(const Pull& pull) {
  static constexpr std::array words{"reland", "re-land", "reapply", "re-apply", "revert \"revert"};
  const auto text = lower(pull.title + '\n' + pull.body);
  for (const auto line : split(text, "\r\n")) {
    for (const auto* word : words) {
      if (const auto number = first_reference(after(line, word)); number != 0 && number < pull.number) return number;
    }
  }
  return 0;
}

std::int64_t listed_parent(const Pull& pull) {
  // The top of the stack comes first, and an arrow marks this PR.
  const auto lines = split(after(pull.body, "* __->__ #"), "\r\n");
  return lines.size() > 1 && lines[1].starts_with("* #") ? leading_number(lines[1].substr(3)) : 0;
}

std::string patch_id_of(const std::vector<FileChange>& diff) {
  std::vector<Hash> files;
  for (const auto& file : diff) {
    std::string edits;
    for (const auto line : split(file.patch, "\n")) {
      if (line.starts_with('+') || line.starts_with('-')) edits += line;
    }
    std::erase_if(edits, is_space);
    files.push_back(hash_of(edits, hash_of(file.path)));
  }
  std::ranges::sort(files);
  Hash whole = 0;
  for (const auto file : files) whole = hash_of(file, whole);
  return files.empty() ? "" : to_hex(whole);
}

Files paths_of(const Diff& diff) {
  if (!diff) return std::nullopt;
  std::vector<std::string> paths;
  for (const auto& file : *diff) {
    paths.push_back(file.path);
    if (!file.former_path.empty()) paths.push_back(file.former_path);
  }
  return paths;
}

std::string built_on(std::string_view log, const std::string& head) {
  // A runner that keeps its clone first resets it, so only what follows a checkout counts.
  while (!(log = after(log, " checkout --progress")).empty()) {
    const auto checkout = log.substr(0, log.find(" checkout --progress"));
    const auto line = first_line(after(checkout, "HEAD is now at "));
    const auto base = leading_sha(after(line, " Merge " + head + " into "));
    if (base.size() >= full_sha) return std::string{base};
    if (const auto sha = leading_sha(line); sha.size() >= 7 && head.starts_with(sha)) return head;
    // A checkout of a branch prints no such line, but then asks git for the commit.
    if (has(first_line(after(after(checkout, " log -1 --format="), "\n")), head)) return head;
  }
  return {};
}

}  // namespace redcause::bot
