// Shows the daemon's gate as a commit status.
#include <fmt/core.h>

#include "adapters/forge/intake/targets.hpp"
#include "adapters/forge/publish/publish.hpp"
#include "base/random_tokens.hpp"

namespace redcause::bot {
namespace {

using enum Status::State;

void make_pending(Status& status) {
  status.state = pending;
  status.text = "Waiting for jobs.";
}

/// `answer` is that of `GET /v1/pr`.
void take_gate(Status& status, const json::value& answer) {
  status.state = is_true_at(answer, "/gate/pass") ? success : failure;
  status.text = text_at(answer, "/gate/summary");
  if (is_true_at(answer, "/gate/pending") || text_at(answer, "/head") != status.commit) make_pending(status);
  // Leave out the count of blocking jobs while some are running, or the status would be rewritten as each one ends.
  if (status.state == failure && number_at(answer, "/counts/pending") > 0)
    status.text = fmt::format("`{}` blocks, and other jobs are running.", text_at(answer, "/gate/blocking/0/job"));
}

void take_pull_gate(Repo& repo, Status& status, const PullView& view) {
  take_gate(status, view.judged);
  if (status.state == failure) return;
  auto holds = holds_on(repo, view);
  if (status.state == success && is_excused_by_foreign_base(repo, view.record, view.failed_jobs()))
    holds.emplace_back("The target branch lacks the base that excused a failure. Push to run the jobs again.");
  if (holds.empty()) return;
  status.state = failure;
  status.text = holds.front();
}

/// A status belongs to a commit, so it passes only if every open PR with that head does.
Status status_of(Repo& repo, std::int64_t pr, const std::string& commit, const json::value& answer) {
  Status status{pr, commit, repo.config.status};
  pr == 0 ? take_gate(status, answer)
          : take_pull_gate(repo, status, {repo.state.load<PullRecord>(PullRecord::key(pr)), answer});
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(commit));
  for (const auto number : head.all_pulls()) {
    if (number == pr || status.state == failure) continue;
    const auto other = repo.state.load<PullRecord>(PullRecord::key(number));
    if (other.pull.state != PullState::open || other.pull.head != commit) continue;
    auto theirs = status;
    take_pull_gate(repo, theirs, {other, repo.daemon.pull(repo.name(), number)});
    if (theirs.state != success) status = theirs;
  }
  if (status.state == success && !head.unread_pipelines.empty()) make_pending(status);
  return status;
}

void write(Repo& repo, Status status) try {
  status.text = with_hex_tokens_cut(without_random_tokens(status.text));
  repo.forge->set_status(status);
} catch (const Refused& refusal) {
  if (refusal.status != 400 && refusal.status != 422) throw;
  // The forge may have refused a job's name in the text. Try without it, so that the old status does not stay.
  status.text = "See the jobs.";
  repo.forge->set_status(status);
}

/// The daemon knows only the jobs that have been made and read, and a pipeline makes some late. So before a success
/// is written, `confirm` looks at the forge again.
void keep_status(Repo& repo, Status status, const std::function<void(Status&)>& confirm) {
  const auto key = "status/" + status.commit;
  const auto summary = [&] {
    return fmt::format("{} {} {} {}", status.pr, status.name, name_of(status.state), status.text);
  };
  const auto before = repo.written.load<std::string>(key);
  if (summary() != before && status.state == success) confirm(status);
  auto head = repo.state.load<HeadRecord>(HeadRecord::key(status.commit));
  // Anyone who may push can write a status of our name.
  const bool is_wrongly_green = head.shows_success && status.state != success && !repo.mode.dry_run;
  if (summary() == before && !is_wrongly_green) return;
  const auto what =
      fmt::format("set the status of {} to {}: {}", short_sha(status.commit), name_of(status.state), status.text);
  repo.written.save(key, std::string{});  // A write that gets no answer may have been made.
  if (!repo.skips_write(what)) write(repo, status);
  repo.written.save(key, summary());
  repo.written.save(green_key(status.commit), status.state == success);
  if (status.state == success && status.pr != 0)
    repo.state.add({Task::Kind::checks, std::to_string(status.pr), Rank::watch, next_look_at_green(repo)});
  if (!is_wrongly_green) return;
  head.shows_success = false;
  repo.state.save(HeadRecord::key(status.commit), head);
}

}  // namespace

void withdraw_success(Repo& repo, std::int64_t pr) {
  const auto pull = repo.state.load<PullRecord>(PullRecord::key(pr)).pull;
  if (repo.config.status.empty() || pull.head.empty() || pull.state != PullState::open) return;
  const auto status = status_of(repo, pr, pull.head, repo.daemon.pull(repo.name(), pr));
  if (status.state != success) keep_status(repo, status, {});
}

void set_statuses(Repo& repo, const PullView& view) {
  const auto& pull = view.pull();
  keep_status(repo, status_of(repo, pull.number, pull.head, view.judged), [&](Status& status) {
    const bool settled = read_head(repo, pull);
    status = status_of(repo, pull.number, pull.head, repo.daemon.pull(repo.name(), pull.number));
    if (!settled && status.state == success) make_pending(status);
  });
  // A merge queue waits for every required status on its own commit.
  const Pull queued{.number = pull.number, .head = view.record.queued_commit};
  if (queued.head.empty()) return;
  keep_status(repo, status_of(repo, 0, queued.head, view.queued), [&](Status& status) {
    if (!notice(repo, repo.forge->pipelines_of(queued), queued.head)) make_pending(status);
  });
}

}  // namespace redcause::bot
