// Reads one pipeline, and reports those of its jobs that have changed.
#include <fmt/core.h>

#include "adapters/forge/intake/reading.hpp"
#include "adapters/forge/intake/targets.hpp"
#include "adapters/forge/intake/unread.hpp"
#include "verdict/family.hpp"

namespace redcause::bot {
namespace {

using Kind = Subject::Kind;

/// Nothing if it was deleted.
std::optional<Pipeline> fetch(Repo& repo, const std::string& id) try {
  if (auto listed = repo.listed.extract(id)) return std::move(listed.mapped());
  return repo.forge->pipeline(id);
} catch (const Refused& refusal) {
  if (!refusal.is_gone()) throw;
  repo.forge->project();  // Throws if it is our access that has gone.
  return std::nullopt;
}

/// A comment or another workflow starts a run in trunk's name, but it may build anything.
Subject subject_of(Repo& repo, const Pipeline& pipeline) {
  auto found = repo.forge->subject_of(pipeline);
  const bool named_trunk = found.kind == Kind::branch && repo.is_trunk(found.branch);
  return named_trunk && std::ranges::count(repo.config.trunk_events, pipeline.event) == 0 ? Subject{} : found;
}

/// Reports the PR that the pipeline tests, and finds its head's record and its base.
void place(Reading& reading, const Pipeline& pipeline) {
  auto& repo = reading.repo;
  const auto& subject = reading.subject();
  if (subject.kind == Kind::branch && repo.is_trunk(subject.branch)) return;
  if (subject.kind == Kind::queue && subject.pr != 0) {
    auto record = announce(repo, subject.pr, false);
    if (pipeline.created_at >= record.queued_at) {
      record.queued_commit = subject.commit;
      record.queued_at = pipeline.created_at;
      repo.state.save(PullRecord::key(subject.pr), record);
    }
  }
  const bool of_pull = subject.kind == Kind::pull && subject.pr != 0;
  if (of_pull) announce_head(repo, subject.pr, subject.commit, pipeline.created_at);
  reading.head = repo.state.load<HeadRecord>(HeadRecord::key(subject.commit));
  reading.pull = repo.state.load<PullRecord>(PullRecord::key(of_pull ? subject.pr : reading.head->pr));
  // A queue's base is the entry ahead of it, which is on trunk once that has landed.
  if (reading.record.base.empty())
    reading.record.base = subject.kind == Kind::queue ? subject.built_on : reading.base_from(subject.built_on);
}

void date_head(HeadRecord& head, const Pipeline& pipeline, const std::vector<Job>& jobs) {
  const auto take = [&](Time time) {
    if (time != 0 && (head.first_built_at == 0 || time < head.first_built_at)) head.first_built_at = time;
  };
  take(pipeline.created_at);
  for (const auto& job : jobs) take(job.created_at);
}

std::vector<Job> jobs_to_report(Reading& reading, std::vector<Job> jobs) {
  std::erase_if(jobs, [&](const Job& job) {
    return (reading.focus != nullptr && !reading.focus->has(job.run.job)) || reading.repo.ignores(job.run.job);
  });
  for (auto& job : jobs) set_namesake_apart(reading, job.run);
  std::erase_if(jobs, [&](const Job& job) { return is_replaced(reading, job); });
  for (auto& job : jobs) {
    auto& run = job.run;
    // It may be another PR's build, so it must replace no other.
    if (reading.subject().pr_is_guess && !job.is_placeholder) run.job += fmt::format(" (run {})", reading.id);
    // A job that was cancelled before it started may start after all under the same id, but a run ends only once.
    const auto was_cancelled = [&id = run.id](const JobRecord& one) {
      return one.id == id && one.conclusion == Conclusion::cancelled;
    };
    while (run.conclusion != Conclusion::cancelled && std::ranges::any_of(reading.record.jobs, was_cancelled)) {
      run.id += "-again";
      run.aliases.clear();
    }
  }
  return jobs;
}

/// Records a job's conclusion when it is first seen to have ended.
void settle(Reading& reading, Job& job) {
  auto& run = job.run;
  auto& record = reading.record_of(job);
  if (record.conclusion == Conclusion::skipped && run.conclusion != Conclusion::skipped) {
    record.conclusion.reset();
    record.revived = true;
  }
  if (run.ended() && !record.conclusion) {
    if (!job.is_placeholder)
      reading.repo.try_part("the annotations of job " + run.id, [&] { reading.repo.forge->examine(job); });
    record.conclusion = run.conclusion;
    record.lost = run.lost;
  }
  run.conclusion = record.conclusion;
  run.lost = record.lost;
  record.job = run.ended() ? "" : run.job;
  number_attempt(reading, run, record);
}

void report(Reading& reading, std::vector<Job>& jobs, bool done) {
  for (auto& job : jobs) settle(reading, job);
  send_logs(reading, jobs);
  if (done && !reading.repo.mode.one_pull) find_base_in_log(reading, jobs);

  std::vector<Fact> facts;
  auto records = reading.record.jobs;
  for (auto& record : records) {
    const auto job = std::ranges::find(jobs, record.id, [](const Job& one) { return one.run.id; });
    if (job != jobs.end()) {
      auto run = reading.event_for(job->run, record);
      const auto hash = hash_of(pack(run));
      if (std::exchange(record.sent, hash) != hash) facts.emplace_back(std::move(run));
    } else if (done && !record.job.empty()) {
      // It is gone, so its end will never come.
      facts.emplace_back(reading.event_for(
          {.id = record.id, .job = std::exchange(record.job, {}), .conclusion = Conclusion::cancelled}, record));
    }
  }
  reading.repo.daemon.send(facts);
  reading.record.jobs = std::move(records);
}

/// Saves what was read, and has the PRs that it concerns published.
void save(Reading& reading, bool is_whole) {
  auto& repo = reading.repo;
  auto& record = reading.record;
  auto pulls = repo.state.load<HeadRecord>(HeadRecord::key(record.unread_on)).all_pulls();
  if (reading.head) std::ranges::copy(reading.head->all_pulls(), std::back_inserter(pulls));
  if (record.subject && record.subject->pr != 0) pulls.push_back(record.subject->pr);
  repo.state.transaction([&] {
    if (reading.head) repo.state.save(HeadRecord::key(reading.subject().commit), *reading.head);
    if (is_whole) mark_read(repo, reading.id, record);
    repo.state.save(PipelineRecord::key(reading.id), record);
    for (const auto pr : pulls) repo.state.add({Task::Kind::publish, std::to_string(pr), Rank::publish});
  });
}

bool is_in_focus(const Reading& reading) {
  const auto& subject = reading.subject();
  if (reading.focus == nullptr) return true;
  if (subject.kind == Kind::pull) return subject.pr != 0 && subject.pr != reading.focus->pr;
  return subject.kind == Kind::branch && reading.repo.is_trunk(subject.branch);
}

/// Another PR's pipeline costs several requests, so it is read only if a job that we care about has failed in it.
bool is_worth_reading(const Reading& reading, const std::vector<Job>& jobs) {
  const auto* focus = reading.focus;
  if (focus == nullptr || reading.subject().kind != Kind::pull) return true;
  return std::ranges::any_of(jobs, [&](const Job& job) { return job.run.failed() && focus->has(job.run.job); });
}

Outcome read(Reading& reading) {
  auto& repo = reading.repo;
  auto& record = reading.record;
  const auto pipeline = fetch(repo, reading.id);
  // Until a job has been reported, a later log may still say which PR it is.
  if (pipeline && (!record.subject || (record.subject->pr_is_guess && record.jobs.size() <= 1))) {
    const auto subject = subject_of(repo, *pipeline);
    if (subject.pr_is_guess && !pipeline->done) return repo.watch(pipeline->created_at, 0.1);
    record.subject = subject;
  }
  const bool counts = record.subject && record.subject->kind != Kind::nothing;
  std::vector<Job> jobs;
  if (counts && pipeline) {
    if (!is_in_focus(reading)) return std::nullopt;
    record.workflow = pipeline->workflow;
    if (record.stamp != pipeline->stamp) mark_unread(repo, reading.id, record, record.subject->commit);
    jobs = repo.forge->jobs(*pipeline);
    if (!is_worth_reading(reading, jobs)) return std::nullopt;
    place(reading, *pipeline);
    if (reading.head) date_head(*reading.head, *pipeline, jobs);
    jobs = jobs_to_report(reading, std::move(jobs));
  } else if (counts) {
    reading.head = repo.state.find<HeadRecord>(HeadRecord::key(record.subject->commit));
  }
  if (counts) report(reading, jobs, !pipeline || pipeline->done);
  if (pipeline) record.stamp = pipeline->stamp;
  save(reading, true);
  if (!pipeline || !counts) return std::nullopt;

  if (reading.head && pipeline->failed && pipeline->created_at >= repo.history_until()) {
    for (const auto pr : reading.head->all_pulls())
      repo.state.add({Task::Kind::checks, std::to_string(pr), Rank::watch});
  }
  if (reading.log_retry_in != 0) return Again{Rank::news, now() + reading.log_retry_in};
  const bool ended =
      pipeline->done && std::ranges::all_of(jobs, [](const Job& job) { return job.run.ended() || job.is_placeholder; });
  if (ended || now() > pipeline->created_at + 40 * day) return std::nullopt;
  return repo.watch(pipeline->created_at, 0.1);
}

}  // namespace

std::string Focus::family(const std::string& job) {
  return family_of("", job).name;
}

bool Focus::has(const std::string& job) const {
  return jobs.contains(family(job));
}

JobRecord& Reading::record_of(const Job& job) {
  const auto found = std::ranges::find(record.jobs, job.run.id, &JobRecord::id);
  return found != record.jobs.end() ? *found : record.jobs.emplace_back(JobRecord{job.run.id});
}

Run Reading::event_for(Run run, const JobRecord& job) const {
  run.repo = repo.name();
  run.commit = subject().commit;
  run.attempt = job.attempt;
  run.base = job.base.empty() ? record.base : job.base;
  // With neither a PR nor a branch, a queue's run becomes trunk's if its commit lands.
  if (subject().kind == Kind::pull) run.pr = subject().pr;
  if (run.pr == 0) run.branch = subject().branch;
  if (job.revived) {
    // The daemon never reopens a run that has ended. So while a skipped job runs after all, it has a second id, which
    // becomes an alias when it ends.
    run.aliases.push_back(run.id + "-again");
    if (!run.ended()) run.id = std::exchange(run.aliases, {}).back();
  }
  return run;
}

std::string Reading::base_from(const std::string& sha) const {
  auto base = base_in_target(repo, pull, sha);
  // Trunk has merged the head since, so where it branched off is no longer known.
  return base == subject().commit ? "" : base;
}

Outcome read_pipeline(Repo& repo, const std::string& id, Focus* focus) {
  Reading reading{repo, id, focus, repo.state.load<PipelineRecord>(PipelineRecord::key(id))};
  try {
    return read(reading);
  } catch (...) {
    save(reading, false);  // The logs that were sent need not be fetched again.
    throw;
  }
}

void read_at_once(Repo& repo, const Pipeline& pipeline, Focus* focus) {
  if (repo.state.load<PipelineRecord>(PipelineRecord::key(pipeline.id)).stamp == pipeline.stamp) return;
  repo.listed[pipeline.id] = pipeline;
  repo.state.finish({Task::Kind::pipeline, pipeline.id}, read_pipeline(repo, pipeline.id, focus));
}

}  // namespace redcause::bot
