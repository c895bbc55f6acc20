#include "adapters/forge/hosts/github_jobs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "adapters/forge/hosts/github_json.hpp"

namespace redcause::bot::github_jobs {
namespace {

using github_json::conclusion_of;

/// For how long a run may be listed as completed before its jobs are.
constexpr Time list_lag = 10 * minute;

std::int64_t attempt_of(const json::value& job_or_run) {
  return std::max<std::int64_t>(number_at(job_or_run, "/run_attempt"), 1);
}

bool has_started(const json::value& job) {
  return !text_at(job, "/runner_name").empty() || !list_at(job, "/steps").empty();
}

/// The conclusion for a job that GitHub lists as unfinished, perhaps for ever, although its run has completed.
std::optional<Conclusion> end_of_leftover(const json::value& job, const Pipeline& pipeline) {
  const auto attempt = attempt_of(pipeline.fields);
  if (attempt_of(job) < attempt) return Conclusion::cancelled;
  if (attempt_of(job) > attempt || !conclusion_of(pipeline.fields)) return std::nullopt;
  if (has_started(job) && now() < pipeline.updated_at + list_lag) return std::nullopt;
  return pipeline.passed ? Conclusion::skipped : Conclusion::cancelled;
}

/// One job with a fixed name that stands for those which never started, as when the workflow's file is broken, the run
/// awaits approval, or a matrix is cancelled before it expands. Under their own names, no later run would replace them.
std::optional<Job> placeholder_for(const Pipeline& pipeline, const std::string& workflow, bool has_jobs,
                                   bool has_unstarted) {
  auto conclusion = conclusion_of(pipeline.fields);
  if (!pipeline.done || conclusion == Conclusion::skipped) return std::nullopt;
  if (conclusion && has_jobs) conclusion = has_unstarted ? Conclusion::cancelled : Conclusion::success;
  const auto attempt = attempt_of(pipeline.fields);
  return Job{
      .run = {.id = attempt == 1 ? "workflow-" + pipeline.id : fmt::format("workflow-{}-{}", pipeline.id, attempt),
              .job = workflow,
              .attempt = attempt,
              .started_at = std::max(pipeline.created_at, time_at(pipeline.fields, "/run_started_at")),
              .finished_at = conclusion ? pipeline.updated_at : 0,
              .conclusion = conclusion,
              .url = text_at(pipeline.fields, "/html_url"),
              .external = true},
      .is_placeholder = true};
}

Run job_from(const json::value& job) {
  auto run = github_json::run_from(job);
  run.attempt = attempt_of(job);
  for (const auto& step : list_at(job, "/steps")) {
    if (run.step.empty() && run.failed() && text_at(step, "/conclusion") == "failure")
      run.step = text_at(step, "/name");
  }
  return run;
}

/// Takes the runs of one name, in order. A partial rerun copies those that it leaves alone, with new ids and their old
/// times. Legs of a matrix can share a name, and one's pass must not look like a retry of another's failure.
void add_namesakes(const std::vector<Run>& runs, std::vector<Job>& to) {
  const bool are_several = std::ranges::adjacent_find(runs, {}, &Run::attempt) != runs.end();
  std::vector<Run> parts;  // The latest run of each.
  for (auto first = runs.begin(); first != runs.end();) {
    const auto attempt = first->attempt;
    std::vector<Run> fresh;
    for (; first != runs.end() && first->attempt == attempt; ++first) {
      const auto original = std::ranges::find_if(parts, [&](const Run& part) {
        return part.attempt < attempt && first->ended() && part.started_at == first->started_at &&
               part.finished_at == first->finished_at;
      });
      original != parts.end() ? void(original->attempt = attempt) : fresh.push_back(*first);
    }
    for (auto& run : fresh) {
      auto part = std::ranges::find_if(parts, [&](const Run& one) { return one.attempt < attempt; });
      if (part == parts.end()) part = parts.emplace(part);
      *part = run;
      if (are_several) {
        run.job += fmt::format(" (part {})", part - parts.begin() + 1);
        run.required.reset();  // The run's result may rest on another of this name.
      }
      to.push_back({run, run.id});
    }
  }
}

/// `redcause run` knows a job only by its key in the workflow, which is its name unless it is given another.
/// In a workflow with a matrix it adds the runner. An alias of two jobs would make them one, so the first keeps it.
void add_wrapper_ids(std::vector<Job>& jobs, const std::string& run_id) {
  std::set<std::string> taken;
  std::ranges::sort(jobs, {}, [](const Job& job) { return std::tie(job.run.attempt, job.run.started_at, job.run.id); });
  for (auto& job : jobs) {
    auto& run = job.run;
    const auto id = fmt::format("{}/{}/{}", run_id, run.attempt, run.job);
    run.aliases.push_back(id);
    const auto of_leg = fmt::format("{}/{}", id.ends_with(')') ? id.substr(0, id.rfind(" (")) : id, run.runner);
    if (!run.runner.empty() && taken.insert(of_leg).second) run.aliases.push_back(of_leg);
  }
}

/// In a reusable workflow, the wrapper does not know the `CALLER / ` in its job's name. Only once all jobs are known
/// is it sure that no other has the shorter name.
void add_called_ids(std::vector<Job>& jobs, const std::string& run_id, const std::string& workflow) {
  std::set<std::string> taken;
  for (const auto& job : jobs) taken.insert(job.run.aliases.begin(), job.run.aliases.end());
  for (auto& job : jobs) {
    auto& run = job.run;
    const auto own = run.job.substr(run.job.rfind(" / "));
    for (const auto& name : {own, fmt::format("{}/{}", own.substr(0, own.rfind(" (")), run.runner)}) {
      const auto id = fmt::format("{}/{}/{}{}", run_id, run.attempt, workflow, name);
      if (workflow + own != run.job && taken.insert(id).second) run.aliases.push_back(id);
    }
  }
}

}  // namespace

std::vector<Job> jobs_from(json::array listed, const std::string& workflow, const Pipeline& pipeline) {
  std::ranges::sort(listed, {},
                    [](const json::value& job) { return std::pair{attempt_of(job), number_at(job, "/id")}; });
  const auto attempt = attempt_of(pipeline.fields);
  std::map<std::string, std::vector<Run>> by_name;
  std::vector<Run> leftovers;
  bool has_unstarted = false;
  for (const auto& job : listed) {
    auto run = job_from(job);
    run.job.insert(0, workflow + " / ");
    const bool is_leftover = !run.conclusion;
    if (is_leftover) run.conclusion = end_of_leftover(job, pipeline);
    // Only `continue-on-error` lets a run pass although a job failed.
    if (run.failed() && pipeline.passed && run.attempt <= attempt) run.required = false;
    if (run.conclusion == Conclusion::cancelled && !has_started(job)) {
      has_unstarted = has_unstarted || run.attempt == attempt;
    } else {
      (is_leftover && run.conclusion == Conclusion::skipped ? leftovers : by_name[run.job]).push_back(run);
    }
  }
  for (const auto& run : leftovers) by_name.try_emplace(run.job, std::vector{run});
  std::vector<Job> jobs;
  for (const auto& [name, runs] : by_name) add_namesakes(runs, jobs);
  add_wrapper_ids(jobs, pipeline.id);
  if (pipeline.done) add_called_ids(jobs, pipeline.id, workflow);
  const bool has_jobs = !listed.empty() && attempt_of(listed.back()) >= attempt;
  if (auto placeholder = placeholder_for(pipeline, workflow, has_jobs, has_unstarted)) jobs.push_back(*placeholder);
  return jobs;
}

}  // namespace redcause::bot::github_jobs
