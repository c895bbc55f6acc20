// Watches a PR's head for outside checks, and for pipelines that no list of recent ones shows.
#include <fmt/core.h>

#include "adapters/forge/intake/intake.hpp"
#include "views/markdown.hpp"

namespace redcause::bot {
namespace {

/// How long GitHub lets a run be run again.
constexpr Time rerun_period = 30 * day;
constexpr Time polls_between_looks_at_green = 15;

std::int64_t failed_tests_in_jobs(Repo& repo, std::int64_t pr) {
  std::int64_t count = 0;
  const auto view = repo.daemon.pull(repo.name(), pr);
  for (const auto& job : list_at(view, "/jobs")) {
    count += std::ranges::count(list_at(job, "/failures"), "test",
                                [](const json::value& failure) { return text_at(failure, "/kind"); });
  }
  return count;
}

std::string missing_key(const Pull& pull) {
  return fmt::format("missing/{} {}", pull.number, pull.head);
}

void note_missing_results(Repo& repo, const Pull& pull, const std::vector<Pipeline>& pipelines,
                          const std::vector<Check>& checks) {
  std::vector<std::string> missing;
  repo.try_part(fmt::format("the workflows of PR {}", pull.number), [&] {
    for (const auto& path : repo.forge->stopped_workflows(pull, pipelines))
      missing.push_back(markdown::code(path, 70) + " did not start. Check its syntax and its triggers.");
  });
  auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  for (const auto& [run, failed_tests, is_remnant] : checks) {
    // A failure that was read in time has its verdict.
    if (!is_remnant || repo.ignores(run.job) || head.latest(run.job, pull.number).conclusion >= Conclusion::failure)
      continue;
    missing.push_back(markdown::code(run.job, 60) + " failed in a run that was deleted. Push to run it again.");
  }
  const auto before = missing_results(repo, pull);
  if (missing.empty() && before.empty()) return;
  repo.state.save(missing_key(pull), missing);
  if (missing != before) repo.state.add({Task::Kind::publish, std::to_string(pull.number), Rank::publish});
}

}  // namespace

/// A commit status gets a new id with each state, and a check may keep its id when it runs again.
/// So an attempt lasts from the first sight of it to its conclusion.
void report_checks(Repo& repo, const Pull& pull, std::vector<Check> checks) {
  std::ranges::sort(checks, std::greater{}, [](const Check& check) { return check.run.started_at; });
  const auto own = std::ranges::find(checks, repo.config.status, [](const Check& check) { return check.run.job; });
  const bool shows_success = own != checks.end() && own->run.conclusion == Conclusion::success;
  std::set<std::string> seen;
  std::erase_if(checks, [&](const Check& check) {
    return check.is_remnant || repo.ignores(check.run.job) || !seen.insert(check.run.job).second;
  });
  // Test reports take their jobs' verdicts, unless they count a failure that no job's log has.
  std::int64_t reported = 0;
  for (const auto& check : checks) reported += check.failed_tests;
  const bool reports_add_nothing = reported > 0 && reported <= failed_tests_in_jobs(repo, pull.number);

  auto head = repo.state.load<HeadRecord>(HeadRecord::key(pull.head));
  std::vector<Fact> facts;
  for (auto& [run, failed_tests, is_remnant] : checks) {
    run.summary = reports_add_nothing && failed_tests > 0;
    auto& latest = head.latest(run.job, pull.number);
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

bool read_head(Repo& repo, const Pull& pull) {
  const auto pipelines = repo.forge->pipelines_of(pull);
  const bool settled = notice(repo, pipelines, pull.head);
  auto checks = repo.forge->outside_checks(pull.head, pipelines);
  note_missing_results(repo, pull, pipelines, checks);
  report_checks(repo, pull, std::move(checks));
  return settled;
}

Outcome read_checks(Repo& repo, std::int64_t pr) {
  const auto pull = announce(repo, pr, false).pull;
  if (pull.state != PullState::open || pull.head.empty()) return std::nullopt;
  read_head(repo, pull);
  if (now() > pull.updated_at + rerun_period) return std::nullopt;
  auto again = repo.watch(pull.updated_at, 0.5);
  // No list shows an outside check, or a quick rerun of an old pipeline, and either can make a green status wrong.
  if (repo.written.load<bool>(green_key(pull.head))) {
    again.due = std::min(again.due, next_look_at_green(repo));
    // Nor do we see a force push to a target that is no trunk.
    if (!repo.is_trunk(pull.target)) repo.state.add({Task::Kind::publish, std::to_string(pr), Rank::publish});
  }
  return again;
}

Time next_look_at_green(const Repo& repo) {
  return now() + polls_between_looks_at_green * repo.settings.poll;
}

std::vector<std::string> missing_results(Repo& repo, const Pull& pull) {
  return repo.state.load<std::vector<std::string>>(missing_key(pull));
}

}  // namespace redcause::bot
