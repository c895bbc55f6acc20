#include "views/viable.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include <fmt/core.h>

#include "base/error.hpp"
#include "store/facts.hpp"
#include "store/heads.hpp"
#include "store/judgements.hpp"
#include "store/trunks.hpp"
#include "store/windows.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_commits_searched = 2000;
constexpr std::size_t commits_compared = 10;

enum class Result : std::uint8_t { green, waived, undecided, red };

struct Tested {
  Commit commit;
  Position position = 0;
  std::map<std::string, Result> jobs;
  Position suspects_after = INT64_MAX;  ///< The last pass of any job that starts to fail here.
};

Result result_of(Database& db, const StoredRun& stored, bool named) {
  if (!named && stored.run.required == false && is_trusted(stored.announced_by())) return Result::waived;
  if (stored.facts.green()) return stored.facts.trusted() ? Result::green : Result::undecided;
  const auto verdict = load_verdict(db, stored.facts.key);
  if (!verdict) return Result::undecided;
  if (verdict->decision.reason == Reason::unstable_job) return Result::waived;
  return verdict->decision.label == Label::flaky ? Result::undecided : Result::red;
}

Tested results_on(Database& db, PlacedCommit placed, const std::vector<std::string>& required) {
  Tested tested{std::move(placed.commit), placed.position};
  for (const auto key : latest_attempts(db, tested.commit.repo, tested.commit.sha, 0)) {
    const auto stored = load_run(db, key).value();
    const auto& job = stored.run.job;
    const bool named = std::ranges::any_of(required, [&](const auto& glob) { return glob_matches(glob, job); });
    if ((stored.run.conclusion == Conclusion::skipped && stored.facts.trusted()) || (!named && !required.empty()))
      continue;
    const auto result = tested.jobs[job] = result_of(db, stored, named);
    if (const auto last_pass = result == Result::red ? last_pass_before(db, key) : 0; last_pass != 0)
      tested.suspects_after = std::min(tested.suspects_after, last_pass);
  }
  return tested;
}

/// Whether the first is viable, given the tested commits before it.
bool is_viable(const std::deque<Tested>& commits, const std::vector<std::string>& required) {
  const auto& own = commits.front().jobs;
  if (std::ranges::any_of(own, [](const auto& job) { return job.second > Result::waived; })) return false;
  for (const auto& glob : required) {
    if (std::ranges::none_of(own, [&](const auto& job) { return glob_matches(glob, job.first); })) return false;
  }
  std::map<std::string_view, std::size_t> missing;
  for (const auto& earlier : commits) {
    for (const auto& [job, result] : earlier.jobs) {
      if (result == Result::waived || own.contains(job)) continue;
      const auto times = ++missing[job];
      if ((times == 1 && result == Result::red) || 2 * times > commits.size() - 1) return false;
    }
  }
  return std::ranges::any_of(own, [](const auto& job) { return job.second == Result::green; });
}

}  // namespace

Commit trunk_tip(Database& db, const std::string& repo, const std::string& branch) {
  const auto tip = tip_of_trunk(db, repo, branch);
  if (!tip)
    throw NotFound{fmt::format("no commit of {} is known", printable(branch.empty() ? repo : repo + ' ' + branch))};
  return commit_at(db, *tip).value();
}

std::optional<Commit> viable_commit(Database& db, const Commit& tip, const std::vector<std::string>& required) {
  std::deque<Tested> commits;
  std::set<std::string> seen;
  // A job that skips commits may have been broken by any since its last pass.
  Position suspects_after = INT64_MAX;
  for (auto next = find_commit(db, tip.repo, tip.sha);; commits.pop_front()) {
    while (next && commits.size() <= commits_compared && seen.size() < max_commits_searched &&
           seen.insert(next->commit.sha).second) {
      auto tested = results_on(db, std::move(*next), required);
      next = find_commit(db, tip.repo, tested.commit.parent);
      if (!tested.jobs.empty()) commits.push_back(std::move(tested));
    }
    if (commits.empty()) return std::nullopt;
    const auto& candidate = commits.front();
    if (candidate.position <= suspects_after && is_viable(commits, required)) return candidate.commit;
    suspects_after = std::min(suspects_after, candidate.suspects_after);
  }
}

}  // namespace redcause
