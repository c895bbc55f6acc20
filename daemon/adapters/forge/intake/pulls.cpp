#include <set>

#include <fmt/core.h>

#include "adapters/forge/intake/conventions.hpp"
#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {
namespace {

constexpr int max_stack_depth = 50;

std::int64_t parent_of(Repo& repo, const Pull& pull) {
  if (repo.is_trunk(pull.target)) return 0;
  const auto listed = listed_parent(pull);
  const auto parent = listed != 0 ? listed : repo.forge->pull_from(pull.target);
  return parent != pull.number ? parent : 0;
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
  const auto diff = repo.forge->pull_diff(original);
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
  head.pr = pr;
  repo.state.save(HeadRecord::key(sha), head);
}

/// A commit status gets a new id with each state, and a check may keep its id when it runs again.
/// So an attempt lasts from the first sight of it to its conclusion.
void report_outside_checks(Repo& repo, const Pull& pull) {
  auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  std::vector<Fact> facts;
  auto checks = repo.forge->outside_checks(pull.head);
  std::ranges::sort(checks, std::greater{}, &Run::started_at);
  std::set<std::string> seen;
  for (auto& run : checks) {
    if (repo.ignores(run.job) || !seen.insert(run.job).second) continue;
    auto& latest = head.latest(run.job);
    if (latest.origin == run.id && latest.conclusion == run.conclusion) continue;
    if (latest.id.empty() || latest.conclusion) latest.id = fmt::format("{}-{}", run.id, ++latest.attempt);
    latest.origin = std::exchange(run.id, latest.id);
    latest.conclusion = run.conclusion;
    run.repo = repo.name();
    run.commit = pull.head;
    run.pr = pull.number;
    run.attempt = latest.attempt;
    run.external = true;
    facts.emplace_back(std::move(run));
  }
  if (facts.empty()) return;
  repo.daemon.send(facts);
  repo.state.save(HeadRecord::key(pull.head), head);
}

}  // namespace

void notice(Repo& repo, const Pull& pull) {
  auto record = repo.state.load<PullRecord>(PullRecord::key(pull.number));
  if (pull.updated_at < record.pull.updated_at || pack(pull) == pack(record.pull)) return;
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
  if (pull.state == PullState::open && repo.is_trunk(pull.target))
    change.required_jobs = repo.required_jobs(pull.target);
  if (pull.head != before.head || pull.target != before.branch) {
    const auto diff = repo.forge->pull_diff(pr);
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
  if (pack(change) == pack(before)) return record;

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
  const bool was_seen = repo.state.load<HeadRecord>(HeadRecord::key(head)).pr == pr;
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

Outcome read_pull(Repo& repo, const Task& task) {
  const auto pr = leading_number(task.key);
  const auto record = announce(repo, pr, false);
  if (record.pull.state == PullState::open)
    repo.state.add({Task::Kind::checks, task.key, std::max(task.rank, Rank::watch)});
  repo.state.add({Task::Kind::publish, task.key, Rank::publish});
  return std::nullopt;
}

std::string trunk_of(Repo& repo, PullRecord record) {
  for (int depth = 0; depth < max_stack_depth && !repo.is_trunk(record.pull.target) && record.announced.parent_pr != 0;
       ++depth) {
    record = repo.state.load<PullRecord>(PullRecord::key(record.announced.parent_pr));
  }
  return repo.is_trunk(record.pull.target) ? record.pull.target : repo.project().default_branch;
}

bool survey_head(Repo& repo, const Pull& pull) {
  const bool settled = notice(repo, repo.forge->pipelines_of(pull), pull.head);
  report_outside_checks(repo, pull);
  return settled;
}

Outcome read_checks(Repo& repo, std::int64_t pr) {
  const auto pull = announce(repo, pr, false).pull;
  if (pull.state != PullState::open || pull.head.empty()) return std::nullopt;
  survey_head(repo, pull);
  if (now() > pull.updated_at + 2 * week) return std::nullopt;
  return repo.watch(pull.updated_at, 0.5);
}

}  // namespace redcause::bot
