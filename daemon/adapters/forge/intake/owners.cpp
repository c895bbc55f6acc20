#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/intake/intake.hpp"
#include "views/codeowners/reader.hpp"

namespace redcause::bot {
namespace {

/// Commits tell when the file changes. This only makes up for a change that was missed.
constexpr Time read_interval = 6 * hour;
constexpr auto read_key = "owners read";
constexpr auto sent_key = "owners sent";

OwnersFile owners_file_at(Repo& repo, const std::string& commit) {
  OwnersFile file{.repo = repo.name(), .forge = repo.forge->kind(), .commit = commit, .time = now()};
  for (const auto path : owners_paths(file.forge)) {
    auto text = repo.forge->file_text(std::string{path}, commit);
    if (!text) continue;
    file.path = path;
    file.text = std::move(*text);
    break;
  }
  return file;
}

}  // namespace

void notice_owners(Repo& repo) {
  if (now() > repo.state.load<Time>(read_key) + read_interval) repo.state.add({Task::Kind::owners});
}

void notice_owners(Repo& repo, const Commit& commit) {
  const auto is_owners_file = [](const std::string& path) { return path.ends_with("CODEOWNERS"); };
  if (repo.mode.one_pull || commit.branch != repo.project().default_branch) return;
  if (!commit.files || std::ranges::any_of(*commit.files, is_owners_file)) repo.state.add({Task::Kind::owners});
}

Outcome read_owners(Repo& repo) {
  OwnersFile file;
  const auto read = [&] {
    const auto commits = repo.forge->history(repo.project().default_branch);
    if (!commits.empty()) file = owners_file_at(repo, commits.front().fact.sha);
  };
  repo.try_part("CODEOWNERS", read);
  if (file.text.size() > max_owners_bytes) {
    const auto error = fmt::format("{} has over {} MiB, and is not read", file.path, max_owners_bytes >> 20U);
    repo.note(error);
    repo.record_trouble("CODEOWNERS", error);
  } else if (!file.commit.empty()) {
    repo.daemon.send({file});
    if (const auto hash = hash_of(file.text); hash != repo.state.load<Hash>(sent_key)) {
      for (const auto& message : owners_complaints(file)) repo.note(message);
      repo.state.save(sent_key, hash);
    }
  }
  repo.state.save(read_key, now());
  return std::nullopt;
}

}  // namespace redcause::bot
