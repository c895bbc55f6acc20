// One head can have several pipelines: of its branch and of its PR, or one for each time that it was triggered.
#include "adapters/forge/intake/reading.hpp"

namespace redcause::bot {
namespace {

using Kind = Subject::Kind;

/// Puts a PR's job in the place of its branch's. The daemon lets a cancellation outweigh an earlier report of a pass.
void replace_branch_runs(Reading& reading, HeadRecord::Latest& latest, const Run& run) {
  std::vector<Fact> facts;
  facts.reserve(latest.branch_runs.size());
  for (const auto& id : latest.branch_runs) {
    facts.emplace_back(Run{.repo = reading.repo.name(),
                           .id = id,
                           .job = run.job,
                           .commit = reading.subject().commit,
                           .conclusion = Conclusion::cancelled});
  }
  if (!facts.empty()) {
    reading.repo.daemon.send(facts);
    if (run.started_at <= latest.started_at) ++latest.attempt;
    latest.started_at = 0;
  }
  latest.branch_runs.clear();
  latest.for_pull = true;
}

}  // namespace

bool is_replaced(Reading& reading, const Job& job) {
  const auto& run = job.run;
  if (!reading.head) return job.is_placeholder && !run.failed();
  const bool of_branch = reading.subject().kind == Kind::branch;
  auto& latest = reading.head->latest(run.job, reading.subject().pr);
  // A branch's build is not its PR's, so its pass must neither hide nor excuse that one's failure.
  if (of_branch && latest.for_pull) return true;
  // A placeholder is reported only if it blocks, or takes the place of one that did.
  if (!job.is_placeholder || !latest.id.empty()) return false;
  if (run.conclusion != Conclusion::success) return run.started_at < latest.started_at && latest.for_pull != of_branch;
  if (!of_branch && !latest.for_pull) latest.started_at = 0;
  latest.started_at = std::max(latest.started_at, run.started_at);
  latest.for_pull = !of_branch;
  return true;
}

void number_attempt(Reading& reading, const Run& run, JobRecord& record) {
  if (!reading.head) {
    record.attempt = run.attempt;
    return;
  }
  // Each pipeline counts attempts from 1, and the daemon takes a head's highest attempt for its latest.
  auto& latest = reading.head->latest(run.job, reading.subject().pr);
  if (reading.subject().kind == Kind::branch) {
    if (record.attempt == 0) latest.branch_runs.push_back(run.id);
  } else if (run.conclusion != Conclusion::skipped) {
    replace_branch_runs(reading, latest, run);
  }
  const bool is_latest = latest.id == run.id || (latest.origin == reading.id && run.attempt > latest.attempt) ||
                         run.started_at >= latest.started_at;
  if (record.attempt == 0) record.attempt = is_latest ? std::max(run.attempt, latest.attempt) : run.attempt;
  if (!is_latest) return;
  latest.id = run.id;
  latest.origin = reading.id;
  latest.attempt = record.attempt;
  latest.started_at = run.started_at;
  latest.conclusion = run.conclusion;
}

}  // namespace redcause::bot
