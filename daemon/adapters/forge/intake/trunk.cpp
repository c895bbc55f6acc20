#include <algorithm>

#include <fmt/core.h>

#include "adapters/forge/intake/conventions.hpp"
#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {
namespace {

std::string landing_key(std::int64_t pr) {
  return fmt::format("landing/{}", pr);
}

/// Some bots land a PR by pushing its commits and closing it, so the forge never calls it merged.
void note_landing(Repo& repo, const Commit& commit) {
  if (commit.pr == 0) return;
  const auto known = repo.state.find<Commit>(landing_key(commit.pr));
  if (known && known->time >= commit.time) return;
  repo.state.save(landing_key(commit.pr), Commit{.sha = commit.sha, .time = commit.time});
  const auto record = repo.state.find<PullRecord>(PullRecord::key(commit.pr));
  if (record && record->pull.state == PullState::closed) {
    repo.state.add({Task::Kind::pull, std::to_string(commit.pr), repo.rank_at(commit.time)});
  }
}

/// After a force push, forgets the commits that the branch has dropped, and all that was concluded from them.
void follow_tip(Repo& repo, const std::string& branch, const std::vector<TrunkCommit>& page) {
  auto& state = repo.state;
  const auto is_listed = [&](const std::string& sha) {
    return std::ranges::any_of(page, [&](const TrunkCommit& one) { return one.fact.sha == sha; });
  };
  const auto key = "tip/" + branch;
  const auto former = state.load<std::string>(key);
  if (page.empty() || former == page.front().fact.sha) return;
  auto kept = former;
  if (!former.empty() && !is_listed(former)) {
    kept.clear();
    repo.try_part("the merge base of " + former, [&] { kept = repo.forge->merge_base(branch, former); });
  }
  state.transaction([&] {
    state.save(key, page.front().fact.sha);
    if (kept == former) return;
    for (auto sha = former; sha != kept && !is_listed(sha);) {
      const auto commit = state.load<CommitRecord>(CommitRecord::key(sha)).fact;
      if (commit.branch != branch) break;
      state.forget(CommitRecord::key(sha));
      sha = commit.parent;
    }
    for (const auto* sort : {"base", "contains"}) {
      for (const auto& name : state.names(sort)) state.forget(fmt::format("{}/{}", sort, name));
    }
  });
  if (kept != former) publish_open_pulls(repo);
}

}  // namespace

Outcome read_trunk(Repo& repo, const Task& task) {
  const auto branch = task.key.substr(0, task.key.find(' '));
  const std::string resume{after(task.key, " ")};
  if (!repo.is_trunk(branch)) return std::nullopt;
  std::vector<TrunkCommit> page;
  try {
    page = repo.forge->history(resume.empty() ? branch : resume);
  } catch (const Refused& refusal) {
    // A branch that is gone must not stop the poll.
    if (!refusal.is_gone() || branch == repo.project().default_branch) throw;
  }
  if (resume.empty()) follow_tip(repo, branch, page);

  // The page may have the commits of merged branches too.
  std::vector<CommitRecord> chain;
  std::vector<Fact> facts;
  auto sha = page.empty() ? "" : page.front().fact.sha;
  const auto is_wanted = [&] {
    if (sha.empty()) return false;
    const auto known = repo.state.find<CommitRecord>(CommitRecord::key(sha));
    // A commit that several trunks share is the default one's, whichever was read first.
    if (known && known->fact.branch != branch && branch == repo.project().default_branch) return true;
    // A new trunk may have no commit of its own, and is a trunk only once it has an event.
    return !known || (chain.empty() && resume.empty() && !repo.state.find<bool>("trunk/" + branch));
  };
  while (is_wanted() && chain.size() < page.size()) {
    const auto found = std::ranges::find(page, sha, [](const TrunkCommit& one) { return one.fact.sha; });
    if (found == page.end()) break;
    auto commit = found->fact;
    commit.repo = repo.name();
    commit.branch = branch;
    commit.pr = landed_pull(found->message, commit.repo);
    commit.reverts = reverted_commit(found->message);
    chain.push_back({commit, reverted_pull(found->message, commit.repo)});
    commit.author.clear();  // `read_commit` may find a better name.
    facts.emplace_back(commit);
    sha = commit.parent;
  }
  if (chain.empty()) return std::nullopt;
  std::ranges::reverse(facts);
  repo.daemon.send(facts);

  // PRs are often based on commits that are older than their runs.
  const auto earliest = std::max(repo.history_until(), now() - record_life) - repo.settings.backfill;
  const bool goes_on = is_wanted() && chain.back().fact.time > earliest - week;
  repo.state.transaction([&] {
    if (goes_on) repo.state.add({Task::Kind::trunk, branch + ' ' + sha});
    repo.state.save("trunk/" + branch, true);
    for (const auto& record : chain) {
      const auto& commit = record.fact;
      repo.state.save(CommitRecord::key(commit.sha), record);
      note_landing(repo, commit);
      if (commit.time >= earliest) repo.state.add({Task::Kind::commit, commit.sha, repo.rank_at(commit.time)});
    }
  });
  return std::nullopt;
}

Outcome read_commit(Repo& repo, const std::string& sha) {
  auto record = repo.state.find<CommitRecord>(CommitRecord::key(sha));
  if (!record) return std::nullopt;
  auto& commit = record->fact;
  repo.try_part("the files of commit " + sha, [&] { commit.files = paths_of(repo.forge->commit_diff(sha)); });
  if (commit.pr == 0) repo.try_part("the PR of commit " + sha, [&] { commit.pr = repo.forge->pull_that_landed(sha); });
  if (commit.reverts.empty() && record->reverted_pr != 0) {
    const auto landing = repo.state.load<Commit>(landing_key(record->reverted_pr));
    if (landing.time <= commit.time && landing.sha != sha) commit.reverts = landing.sha;
  }
  // A forge may know a commit's author by another name than a PR's, and the daemon compares the two.
  if (const auto pull = repo.state.find<PullRecord>(PullRecord::key(commit.pr))) commit.author = pull->pull.author;
  repo.daemon.send({commit});
  notice_owners(repo, commit);
  note_landing(repo, commit);
  return std::nullopt;
}

bool has_landed(Repo& repo, std::int64_t pr) {
  return repo.state.find<Commit>(landing_key(pr)).has_value();
}

std::string trunk_base(Repo& repo, const std::string& trunk, const std::string& sha) {
  if (sha.empty() || repo.state.find<CommitRecord>(CommitRecord::key(sha))) return sha;
  const auto key = fmt::format("base/{} {}", trunk, sha);
  if (auto known = repo.state.find<std::string>(key)) return std::move(*known);
  std::string base;
  if (repo.try_part("the merge base of " + sha, [&] { base = repo.forge->merge_base(trunk, sha); }))
    repo.state.save(key, base);
  return base;
}

}  // namespace redcause::bot
