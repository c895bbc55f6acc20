// Watches a PR's head for outside checks, and for pipelines that no list of recent ones shows.
#include <fmt/core.h>

#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {
namespace {

/// How long GitHub lets a run be run again.
constexpr Time rerun_period = 30 * day;

std::int64_t failed_tests_in_jobs(Repo& repo, std::int64_t pr) {
  std::int64_t count = 0;
  const auto view = repo.daemon.pull(repo.name(), pr);
  for (const auto& job : list_at(view, "/jobs")) {
    count += std::ranges::count(list_at(job, "/failures"), "test",
                                [](const json::value& failure) { return text_at(failure, "/kind"); });
  }
  return count;
}

/// A commit status gets a new id with each state, and a check may keep its id when it runs again.
/// So an attempt lasts from the first sight of it to its conclusion.
void report_checks(Repo& repo, const Pull& pull, std::vector<Check> checks) {
  std::ranges::sort(checks, std::greater{}, [](const Check& check) { return check.run.started_at; });
  const auto own = std::ranges::find(checks, repo.config.status, [](const Check& check) { return check.run.job; });
  const bool shows_success = own != checks.end() && own->run.conclusion == Conclusion::success;
  std::set<std::string> seen;
  std::erase_if(checks,
                [&](const Check& check) { return repo.ignores(check.run.job) || !seen.insert(check.run.job).second; });
  // Test reports take their jobs' verdicts, unless they count a failure that no job's log has.
  std::int64_t reported = 0;
  for (const auto& check : checks) reported += check.failed_tests;
  const bool reports_add_nothing = reported > 0 && reported <= failed_tests_in_jobs(repo, pull.number);

  auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  std::vector<Fact> facts;
  for (auto& [run, failed_tests, is_placeholder] : checks) {
    run.summary = reports_add_nothing && failed_tests > 0;
    auto& latest = head.latest(run.job, pull.number);
    if (is_placeholder && !run.failed() && latest.id.empty()) continue;
    if (latest.origin == run.id && latest.conclusion == run.conclusion && latest.restates_jobs == run.summary) continue;
    if (latest.id.empty() || latest.conclusion)
      latest.id = fmt::format("{}-{}{}", run.id, ++latest.attempt, head.suffix_for(pull.number));
    latest.origin = std::exchange(run.id, latest.id);
    latest.conclusion = run.conclusion;
    latest.restates_jobs = run.summary;
    run.repo = repo.name();
    run.commit = pull.head;
    run.pr = pull.number;
    run.attempt = latest.attempt;
    run.external = true;
    facts.emplace_back(std::move(run));
  }
  if (std::exchange(head.shows_success, shows_success) == shows_success && facts.empty()) return;
  repo.daemon.send(facts);
  repo.state.save(HeadRecord::key(pull.head), head);
  repo.state.add({Task::Kind::publish, std::to_string(pull.number), Rank::publish});
}

}  // namespace

void report_outside_checks(Repo& repo, const Pull& pull) {
  report_checks(repo, pull, repo.forge->outside_checks(pull.head));
}

bool read_head(Repo& repo, const Pull& pull) {
  const auto pipelines = repo.forge->pipelines_of(pull);
  const bool settled = notice(repo, pipelines, pull.head);
  auto checks = repo.forge->outside_checks(pull.head);
  repo.try_part(fmt::format("the workflows of PR {}", pull.number),
                [&] { std::ranges::move(repo.forge->workflow_checks(pull, pipelines), std::back_inserter(checks)); });
  report_checks(repo, pull, std::move(checks));
  return settled;
}

Outcome read_checks(Repo& repo, std::int64_t pr) {
  const auto pull = announce(repo, pr, false).pull;
  if (pull.state != PullState::open || pull.head.empty()) return std::nullopt;
  read_head(repo, pull);
  if (now() > pull.updated_at + rerun_period) return std::nullopt;
  return repo.watch(pull.updated_at, 0.5);
}

}  // namespace redcause::bot
