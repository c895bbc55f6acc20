#include "adapters/forge/hosts/github_jobs.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/enums.hpp"

namespace redcause::bot::github_jobs {
namespace {

Run job_from(const json::value& job) {
  auto run = run_from(job);
  run.attempt = std::max<std::int64_t>(number_at(job, "/run_attempt"), 1);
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
      if (are_several) run.job += fmt::format(" (part {})", part - parts.begin() + 1);
      to.push_back({run, run.id});
    }
  }
}

/// `redcause run` knows a job only by its key in the workflow, which is its name unless it is given another.
/// In a workflow with a matrix it adds the runner. An alias of two jobs would make them one, so the first keeps it.
void add_wrapper_ids(std::vector<Job>& jobs, const std::string& run_id) {
  std::set<std::string> taken;
  std::ranges::sort(jobs, {}, [](const Job& job) { return std::tie(job.run.attempt, job.run.started_at, job.run.id); });
  for (auto& [run, handle] : jobs) {
    const auto id = fmt::format("{}/{}/{}", run_id, run.attempt, run.job);
    run.aliases.push_back(id);
    const auto of_leg = fmt::format("{}/{}", id.ends_with(')') ? id.substr(0, id.rfind(" (")) : id, run.runner);
    if (!run.runner.empty() && taken.insert(of_leg).second) run.aliases.push_back(of_leg);
  }
}

}  // namespace

std::optional<Conclusion> conclusion_of(const json::value& check) {
  const auto word = text_at(check, "/conclusion");
  if (word.empty() || word == "action_required") return std::nullopt;
  if (word == "neutral") return Conclusion::skipped;
  if (word == "stale") return Conclusion::cancelled;
  return enum_named<Conclusion>(word).value_or(Conclusion::failure);
}

Run run_from(const json::value& check) {
  const auto started = time_at(check, "/started_at");
  return {.id = required_at(check, "/id"),
          .job = required_at(check, "/name"),
          .started_at = started != 0 ? started : time_at(check, "/created_at"),
          .finished_at = time_at(check, "/completed_at"),
          .conclusion = conclusion_of(check),
          .url = text_at(check, "/html_url"),
          .runner = text_at(check, "/runner_name")};
}

std::vector<Job> jobs_from(json::array listed, const std::string& workflow, const std::string& run_id) {
  std::ranges::sort(listed, {}, [](const json::value& job) {
    return std::pair{number_at(job, "/run_attempt"), number_at(job, "/id")};
  });
  std::map<std::string, std::vector<Run>> by_name;
  for (const auto& job : listed) {
    auto run = job_from(job);
    run.job.insert(0, workflow + " / ");
    by_name[run.job].push_back(run);
  }
  std::vector<Job> jobs;
  for (const auto& [name, runs] : by_name) add_namesakes(runs, jobs);
  add_wrapper_ids(jobs, run_id);
  return jobs;
}

}  // namespace redcause::bot::github_jobs
