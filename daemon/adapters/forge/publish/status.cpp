#include <fmt/core.h>

#include "adapters/forge/publish/publish.hpp"
#include "base/random_tokens.hpp"

namespace redcause::bot {
namespace {

constexpr auto waiting = "Waiting for jobs.";

/// `confirm` gets a last say on a status that is about to be written.
void keep_status(Repo& repo, Status status, const std::function<void(Status&)>& confirm) {
  const auto key = fmt::format("status/{} {}", status.commit, status.pr);
  const auto gist = [&] { return fmt::format("{} {} {}", status.name, name_of(status.light), status.text); };
  const auto before = repo.written.load<std::string>(key);
  if (gist() == before) return;
  confirm(status);
  if (gist() == before) return;
  const auto what =
      fmt::format("set the status of {} to {}: {}", short_sha(status.commit), name_of(status.light), status.text);
  repo.written.save(key, std::string{});  // A write that gets no answer may have been made.
  auto sent = status;
  sent.text = without_random_tokens(status.text);
  if (!repo.rehearses(what)) repo.forge->set_status(sent);
  repo.written.save(key, gist());
}

void make_pending(Status& status) {
  status.light = Light::pending;
  status.text = waiting;
}

Status from_gate(const Repo& repo, const Pull& pull, const json::value& view) {
  Status status{pull.number, pull.head, repo.config.status,
                is_true_at(view, "/gate/pass") ? Light::success : Light::failure, text_at(view, "/gate/summary")};
  if (is_true_at(view, "/gate/pending") || text_at(view, "/head") != pull.head) make_pending(status);
  // The count of other jobs that block would need a write for each that ends.
  if (status.light == Light::failure && number_at(view, "/counts/pending") > 0) {
    status.text = fmt::format("`{}` blocks, and other jobs are running.", text_at(view, "/gate/blocking/0/job"));
  }
  return status;
}

/// Whether the queue has yet to start a job that the PR's gate requires.
bool lacks_required_job(const HeadRecord& head, const json::value& view) {
  const auto lacks = [&](const std::string& name) {
    return std::ranges::none_of(head.jobs, [&](const HeadRecord::Latest& job) {
      return glob_matches(name, job.job) || job.job.ends_with(" / " + name);
    });
  };
  const auto ran_for_pull = [&](const json::value& job) {
    return is_true_at(job, "/required") && !is_true_at(job, "/external") && text_at(job, "/conclusion") != "skipped" &&
           std::ranges::count(head.jobs, text_at(job, "/job"), &HeadRecord::Latest::job) == 0;
  };
  const auto awaited = [&](const json::value& blocker) {
    return text_at(blocker, "/why") == "not_started" && lacks(text_at(blocker, "/job"));
  };
  return std::ranges::any_of(list_at(view, "/jobs"), ran_for_pull) ||
         std::ranges::any_of(list_at(view, "/gate/blocking"), awaited);
}

/// A queue waits for every required status on its own commit, of which the daemon's gate knows nothing.
Status from_queue(Repo& repo, const Standing& standing) {
  const auto& commit = standing.record.queued_commit;
  Status status{0, commit, repo.config.status, Light::success, "Every job has passed or is excused."};
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(commit));
  const auto named = [](const json::array& runs, const std::string& job) {
    const auto* found = std::ranges::find(runs, job, [](const json::value& run) { return text_at(run, "/job"); });
    return found != runs.end() ? *found : nullptr;
  };
  const bool has_skips = std::ranges::count(head.jobs, Conclusion::skipped, &HeadRecord::Latest::conclusion) > 0;
  const auto is_required = [&](const HeadRecord::Latest& job) {
    return value_at(named(list_at(standing.view, "/jobs"), job.job), "/required") != false;
  };
  // A required job that failed may only sum up the others, and one that was skipped may have waited for them.
  const bool all_count = std::ranges::any_of(head.jobs, [&](const HeadRecord::Latest& job) {
    return is_required(job) && job.conclusion >= Conclusion::failure;
  });
  const bool skips_required = std::ranges::any_of(head.jobs, [&](const HeadRecord::Latest& job) {
    return is_required(job) && job.conclusion == Conclusion::skipped;
  });
  if (head.jobs.empty() || lacks_required_job(head, standing.view)) make_pending(status);
  for (const auto& job : head.jobs) {
    const bool counts = is_required(job) || all_count || (skips_required && job.conclusion >= Conclusion::cancelled);
    if (!counts) continue;
    if (!job.conclusion) make_pending(status);
    if (job.conclusion < Conclusion::cancelled) continue;
    const auto run = named(standing.queued, job.job);
    if (run.is_null() && job.conclusion != Conclusion::cancelled) {
      make_pending(status);  // Its log is yet to come.
      continue;
    }
    // A job may have been skipped because of this one, and then it has not tested the change.
    if (is_among(text_at(run, "/verdict"), "upstream flaky") && !is_true_at(run, "/masked") && !has_skips) continue;
    status.light = Light::failure;
    status.text = fmt::format("`{}` did not pass, and is not excused.", job.job);
    break;
  }
  return status;
}

struct RerunRecord {
  std::vector<std::string> runs;
};
BOOST_DESCRIBE_STRUCT(RerunRecord, (), (runs))

}  // namespace

void set_statuses(Repo& repo, const Standing& standing) {
  const auto& pull = standing.pull();
  // The daemon knows only the jobs that have been made and read, and a pipeline makes some late.
  keep_status(repo, from_gate(repo, pull, standing.view), [&](Status& status) {
    if (status.light != Light::success) return;
    const bool settled = survey_head(repo, pull);
    status = from_gate(repo, pull, repo.daemon.pull(repo.name(), pull.number));
    if (!settled && status.light == Light::success) make_pending(status);
  });
  if (standing.record.queued_commit.empty()) return;
  keep_status(repo, from_queue(repo, standing), [&](Status& status) {
    const Pull queued{.number = pull.number, .head = status.commit};
    if (status.light == Light::success && !notice(repo, repo.forge->pipelines_of(queued), queued.head))
      make_pending(status);
  });
}

void rerun_jobs(Repo& repo, const Standing& standing) {
  const auto& pull = standing.pull();
  const auto head_key = "reruns/" + pull.head;
  const auto day_key = fmt::format("reruns/{}", now() / day);
  auto record = repo.written.load<RerunRecord>(head_key);
  auto today = repo.written.load<std::int64_t>(day_key);
  const auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));

  auto room = std::min(repo.config.reruns_per_head - std::ssize(record.runs), repo.config.reruns_per_day - today);
  std::map<std::string, std::vector<Run>> by_pipeline;
  for (const auto& job : standing.failed_jobs()) {
    const auto id = text_at(job, "/run");
    const auto latest = std::ranges::find(head.jobs, id, &HeadRecord::Latest::id);
    if (text_at(job, "/action") != "retry" || is_true_at(job, "/external") || is_true_at(job, "/summary") ||
        time_at(job, "/time") < repo.history_until() || latest == head.jobs.end() ||
        std::ranges::count(record.runs, id) > 0) {
      continue;
    }
    if (room-- > 0) by_pipeline[latest->origin].push_back({.id = id, .job = latest->job});
  }

  // Each is paid for before it is asked for, so that a request with no answer is not made again.
  const auto pay_for = [&](std::span<const Run> runs, const RerunRecord& earlier) {
    const auto had = std::ssize(record.runs);
    record = earlier;
    for (const auto& run : runs) record.runs.push_back(run.id);
    today += std::ssize(record.runs) - had;
    repo.written.save(head_key, record);
    repo.written.save(day_key, today);
  };
  for (auto& [pipeline, runs] : by_pipeline) {
    if (!repo.forge->pipeline(pipeline).done) continue;
    const auto earlier = record;  // NOLINT(performance-unnecessary-copy-initialization): `pay_for` changes it

    pay_for(runs, earlier);
    std::vector<std::string> names;
    for (const auto& run : runs) names.push_back(run.job);
    if (repo.rehearses(fmt::format("rerun on PR {}: {}", pull.number, join(names, ", ")))) continue;
    try {
      runs.resize(repo.forge->rerun(pipeline, runs));
    } catch (const Throttled&) {
      pay_for({}, earlier);
      throw;
    } catch (const Refused& refusal) {
      if (refusal.status < 500) pay_for({}, earlier);
      throw;
    }
    pay_for(runs, earlier);
    repo.note(fmt::format("reran {} on PR {}", counted(std::ssize(runs), "job"), pull.number));
    repo.listed.erase(pipeline);
    repo.state.add({Task::Kind::pipeline, pipeline, Rank::news, now() + 5});
  }
}

}  // namespace redcause::bot
