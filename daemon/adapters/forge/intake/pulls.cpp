#include <fmt/core.h>

#include "adapters/forge/intake/conventions.hpp"
#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {
namespace {

std::int64_t parent_of(Repo& repo, const Pull& pull) {
  if (repo.is_trunk(pull.target)) return 0;
  const auto listed = listed_parent(pull);
  const auto parent = listed != 0 ? listed : repo.forge->pull_from(pull.target);
  return parent != pull.number ? parent : 0;
}

/// False if the forge does not give it.
bool read_diff(Repo& repo, std::int64_t pr, Diff& diff) {
  return repo.try_part(fmt::format("the files of PR {}", pr), [&] { diff = repo.forge->pull_diff(pr); });
}

std::string patch_of(const Diff& diff) {
  return diff ? patch_id_of(*diff) : "";
}

/// A re-land takes its original's patch id, so that what the original did to trunk is no excuse for it.
std::string original_patch(Repo& repo, const Pull& pull) try {
  const auto original = relanded_pull(pull);
  if (original == 0) return {};
  const auto record = repo.state.load<PullRecord>(PullRecord::key(original));
  if (!record.announced.patch_id.empty()) return record.announced.patch_id;
  const auto former = repo.forge->pull(original);
  Diff diff;
  read_diff(repo, original, diff);
  repo.daemon.send({Change{.repo = repo.name(),
                           .pr = original,
                           .head = former.head,
                           .time = former.updated_at,
                           .state = former.state,
                           .patch_id = patch_of(diff)}});
  return patch_of(diff);
} catch (const Refused& refusal) {
  if (!refusal.is_gone()) throw;  // The number was an issue's.
  return {};
}

void claim_head(Repo& repo, const std::string& sha, std::int64_t pr) {
  auto head = repo.state.load<HeadRecord>(HeadRecord::key(sha));
  if (std::ranges::count(head.all_pulls(), pr) > 0) return;
  head.pr == 0 ? void(head.pr = pr) : head.other_prs.push_back(pr);
  repo.state.save(HeadRecord::key(sha), head);
}

}  // namespace

void notice(Repo& repo, const Pull& pull) {
  auto record = repo.state.load<PullRecord>(PullRecord::key(pull.number));
  if (pull.updated_at < record.pull.updated_at || pack(pull) == pack(record.pull)) return;
  if (!record.pull.target.empty() && record.pull.target != pull.target) record.retargeted_by = pull.updated_at;
  record.pull = pull;
  repo.state.save(PullRecord::key(pull.number), record);
  repo.state.add({Task::Kind::pull, std::to_string(pull.number), repo.rank_at(pull.updated_at)});
}

PullRecord announce(Repo& repo, std::int64_t pr, bool refresh) {
  const auto key = PullRecord::key(pr);
  if (refresh || !repo.state.find<PullRecord>(key)) notice(repo, repo.forge->pull(pr));
  auto record = repo.state.load<PullRecord>(key);
  const auto& pull = record.pull;
  const auto& before = record.announced;
  if (pull.head.empty()) return record;

  auto change = before;
  change.state = pull.state == PullState::closed && has_landed(repo, pr) ? PullState::merged : pull.state;
  if (pull.state == PullState::open && repo.is_trunk(pull.target) && !repo.mode.one_pull)
    change.required_jobs = repo.required_jobs(pull.target);
  const bool diff_is_due = record.diff_due != 0 && record.diff_due <= now();
  if (pull.head != before.head || pull.target != before.branch || diff_is_due) {
    Diff diff;
    record.diff_due = read_diff(repo, pr, diff) ? 0 : now() + hour;
    const auto original = original_patch(repo, pull);
    change.repo = repo.name();
    change.pr = pr;
    change.head = pull.head;
    change.branch = pull.target;
    change.author = pull.author;
    change.files = paths_of(diff);
    change.patch_id = original.empty() ? patch_of(diff) : original;
  }
  // ghstack writes its list after it has opened the PR.
  if (change.head != before.head || change.branch != before.branch || listed_parent(pull) != 0)
    change.parent_pr = parent_of(repo, pull);
  if (!diff_is_due && pack(change) == pack(before)) return record;

  // The daemon goes by the latest report, and two may fall in one second.
  change.time = std::max(pull.updated_at, before.time + 1);
  repo.daemon.send({change});
  if (change.head != before.head) record.queued_commit.clear();
  change.files.reset();
  record.announced = change;
  claim_head(repo, change.head, pr);
  repo.state.save(key, record);
  return record;
}

PullRecord announce_head(Repo& repo, std::int64_t pr, const std::string& head, Time time) {
  const auto known = repo.state.load<PullRecord>(PullRecord::key(pr)).pull;
  const bool was_seen = std::ranges::count(repo.state.load<HeadRecord>(HeadRecord::key(head)).all_pulls(), pr) > 0;
  auto record = announce(repo, pr, known.head != head && !was_seen && time + minute > known.updated_at);
  if (record.pull.head == head || was_seen) return record;
  // The head was replaced before we saw it. What it changed is no longer known.
  repo.daemon.send({Change{.repo = repo.name(),
                           .pr = pr,
                           .head = head,
                           .time = std::min(time, record.announced.time - 1),
                           .branch = record.pull.target,
                           .author = record.pull.author,
                           .parent_pr = record.announced.parent_pr}});
  claim_head(repo, head, pr);
  return record;
}

void publish_open_pulls(Repo& repo) {
  repo.state.transaction([&] {
    for (const auto& name : repo.state.names("pull")) {
      const auto record = repo.state.load<PullRecord>(PullRecord::key(leading_number(name)));
      if (record.announced.state == PullState::open) repo.state.add({Task::Kind::publish, name, Rank::publish});
    }
  });
}

Outcome read_pull(Repo& repo, const Task& task) {
  const auto pr = leading_number(task.key);
  const auto record = announce(repo, pr, false);
  if (record.pull.state == PullState::open)
    repo.state.add({Task::Kind::checks, task.key, std::max(task.rank, Rank::watch)});
  repo.state.add({Task::Kind::publish, task.key, Rank::publish});
  // PRs with one head share its status.
  for (const auto other : repo.state.load<HeadRecord>(HeadRecord::key(record.pull.head)).all_pulls())
    repo.state.add({Task::Kind::publish, std::to_string(other), Rank::publish});
  return std::nullopt;
}

}  // namespace redcause::bot
