// One head can have several pipelines: one for each workflow, and for each time that it was triggered. Beside its PR's
// own there may be side pipelines, which build its branch, or take their workflow from its target.
#include "adapters/forge/intake/reading.hpp"

namespace redcause::bot {
namespace {

using Kind = Subject::Kind;

bool is_side_pipeline(const Reading& reading) {
  return reading.subject().kind == Kind::branch || reading.subject().from_target;
}

/// Makes the PR's own job replace the side pipelines' runs of it, by reporting those as cancelled. In the daemon, a
/// cancellation outweighs an earlier report of a pass.
void replace_branch_runs(Reading& reading, HeadRecord::Latest& latest, const Run& run) {
  if (latest.for_pull) return;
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
  latest.for_pull = true;
}

/// Undoes `replace_branch_runs` when the PR's job is skipped after all: the side pipelines are read again.
void restore_branch_runs(Reading& reading, HeadRecord::Latest& latest) {
  auto& state = reading.repo.state;
  for (const auto& id : latest.side_pipelines) {
    auto record = state.load<PipelineRecord>(PipelineRecord::key(id));
    for (auto& job : record.jobs) {
      if (job.conclusion >= Conclusion::failure || std::ranges::count(latest.branch_runs, job.id) == 0) continue;
      job.conclusion = Conclusion::cancelled;  // As the daemon has it.
      job.job.clear();
    }
    record.stamp.reset();
    if (std::exchange(record.unread_on, reading.subject().commit).empty())
      reading.head.value().unread_pipelines.push_back(id);
    state.save(PipelineRecord::key(id), record);
    state.add({Task::Kind::pipeline, id, Rank::news});
  }
  latest.for_pull = false;
  latest.branch_runs.clear();
  latest.started_at = 0;
  ++latest.attempt;
}

}  // namespace

void set_namesake_apart(Reading& reading, Run& run) {
  if (!reading.head) return;
  auto& owner = reading.head->latest(run.job, reading.subject().pr).workflow;
  if (owner.empty()) owner = reading.record.workflow;
  // The workflow's name goes in front, since a forge matches a required job by the end of its name.
  if (owner != reading.record.workflow) run.job.insert(0, reading.record.workflow + " / ");
}

bool is_replaced(Reading& reading, const Job& job) {
  const auto& run = job.run;
  if (!reading.head) return job.is_placeholder && !run.failed();
  const bool is_side = is_side_pipeline(reading);
  auto& latest = reading.head->latest(run.job, reading.subject().pr);
  if (is_side && std::ranges::count(latest.side_pipelines, reading.id) == 0)
    latest.side_pipelines.push_back(reading.id);
  // A side pipeline's build is not the PR's, so its pass must neither hide nor excuse that one's failure.
  if (is_side && latest.for_pull) return true;
  // A placeholder is reported only if it blocks, or takes the place of one that did.
  if (!job.is_placeholder || !latest.id.empty()) return false;
  if (run.conclusion != Conclusion::success) return run.started_at < latest.started_at && latest.for_pull != is_side;
  if (!is_side && !latest.for_pull) latest.started_at = 0;
  latest.started_at = std::max(latest.started_at, run.started_at);
  latest.for_pull = !is_side;
  return true;
}

void number_attempt(Reading& reading, const Run& run, JobRecord& record) {
  if (!reading.head) {
    record.attempt = run.attempt;
    return;
  }
  // Each pipeline counts attempts from 1, and the daemon takes a head's highest attempt for its latest.
  auto& latest = reading.head->latest(run.job, reading.subject().pr);
  const bool skipped = run.conclusion == Conclusion::skipped;
  if (is_side_pipeline(reading)) {
    if (record.attempt == 0) latest.branch_runs.push_back(run.id);
  } else if (!skipped) {
    replace_branch_runs(reading, latest, run);
    latest.ended_for_pull = latest.ended_for_pull || run.ended();
  } else if (latest.for_pull && !latest.ended_for_pull && latest.id == run.id) {
    restore_branch_runs(reading, latest);
  }
  const bool is_latest = latest.id == run.id || (latest.origin == reading.id && run.attempt > latest.attempt) ||
                         run.started_at >= latest.started_at;
  if (record.attempt == 0) record.attempt = is_latest ? std::max(run.attempt, latest.attempt) : run.attempt;
  // The daemon prefers any run to one that was skipped.
  if (!is_latest || skipped) return;
  latest.id = run.id;
  latest.origin = reading.id;
  latest.attempt = record.attempt;
  latest.started_at = run.started_at;
  latest.conclusion = run.conclusion;
}

}  // namespace redcause::bot
