#include "views/dashboard/trunk_grid.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "base/error.hpp"
#include "store/facts.hpp"
#include "store/failure_records.hpp"
#include "store/heads.hpp"
#include "store/judgements.hpp"
#include "store/run_lists.hpp"
#include "store/verdict_lists.hpp"
#include "views/dashboard/results.hpp"
#include "views/failure_json.hpp"
#include "views/viable.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// A window whose failure was not seen for this many commits belongs to a job that no longer runs.
constexpr Position window_reach = 200;
constexpr std::size_t max_windows = 300;
/// A job that has no result on this many tested commits is taken to run no longer.
constexpr int job_reach = 10;
constexpr Position strip_reach = 14;
constexpr std::size_t max_attempts = 20;

json::object commit_json(const Commit& commit) {
  return {{"sha", commit.sha},
          {"time", time_or_null(commit.time)},
          {"author", or_null(commit.author)},
          {"pr", pr_or_null(commit.pr)},
          {"reverts", or_null(commit.reverts)}};
}

/// Those that cross the commits, or are still open and were seen near them. The open ones first, then the newest.
std::vector<Window> windows_near(Database& db, Position first, Position last) {
  std::vector<Window> windows;
  std::map<Hash, Position> covered_from;
  walk_trunk_failures(db, first - window_reach, last + window_reach, [&](const PlacedFailure& failure) {
    const auto [identity, family, position, run] = failure;
    const auto seen = covered_from.find(identity);
    if ((seen != covered_from.end() && position >= seen->second) || was_flake(db, run, identity)) return true;
    const auto window = window_at(db, identity, family, position);
    if (!window) return true;
    covered_from[identity] = window->first_bad;
    if (window->first_bad <= last && (window->fixed_by == 0 || window->fixed_by > first)) windows.push_back(*window);
    return windows.size() < max_windows;
  });
  std::ranges::stable_sort(windows, std::greater{},
                           [](const Window& one) { return std::pair{one.fixed_by == 0, one.first_bad}; });
  return windows;
}

json::array window_list(Database& db, const std::vector<Window>& windows, Position last) {
  WindowWriter writer{db};
  json::array listed;
  for (const auto& window : windows) {
    auto object = writer.json(window);
    object["from"] = last - window.first_bad;
    object["to"] = last - window.last_bad;
    listed.push_back(std::move(object));
  }
  return listed;
}

/// Each job's unbroken run of failures, back from its latest result. Windows miss those that fail in a new way each
/// time, or that are judged flaky.
class Streaks {
public:
  /// Takes the commits newest first.
  void add(Database& db, const Commit& commit, const std::vector<RunKey>& runs) {
    for (const auto key : runs) {
      const auto result = load_result(db, key);
      if (!result.verdict && result.conclusion != Conclusion::success) continue;
      if (m_tested >= job_reach && !m_jobs.contains(result.job)) continue;
      auto& streak = m_jobs.try_emplace(result.job, Streak{.latest = key}).first->second;
      streak.follows_pass = streak.follows_pass || !result.verdict;
      if (streak.follows_pass) continue;
      ++streak.commits;
      streak.first = &commit;
    }
    if (!runs.empty()) ++m_tested;
  }

  [[nodiscard]] json::array of_required(Database& db, const std::vector<std::string>& required) const {
    json::array listed;
    for (const auto& [job, streak] : m_jobs) {
      if (streak.commits == 0 || !is_required(load_run(db, streak.latest).value(), required)) continue;
      auto object = result_json(db, streak.latest);
      object["commits"] = streak.commits;
      object["since"] = commit_json(*streak.first);
      object["follows_pass"] = streak.follows_pass;
      listed.push_back(std::move(object));
    }
    return listed;
  }

private:
  struct Streak {
    RunKey latest = 0;
    const Commit* first = nullptr;
    int commits = 0;
    bool follows_pass = false;
  };

  static bool is_required(const StoredRun& stored, const std::vector<std::string>& required) {
    if (required.empty()) return stored.run.required != false || !is_trusted(stored.announced_by());
    return std::ranges::any_of(required, [&](const auto& glob) { return glob_matches(glob, stored.run.job); });
  }

  std::map<std::string, Streak> m_jobs;
  int m_tested = 0;
};

}  // namespace

json::object trunk_json(Database& db, const TrunkQuery& query) {
  const auto& sha = query.from.empty() ? query.at : query.from;
  const auto named = find_commit(db, query.repo, sha);
  if (!named && !sha.empty()) throw NotFound{fmt::format("there is no trunk commit \"{}\"", printable(sha))};
  const auto tip = trunk_tip(db, query.repo, named ? named->commit.branch : query.branch);
  const auto tip_position = position_of(db, tip.repo, tip.sha);
  const auto count = query.count;
  auto last = named ? named->position : tip_position;
  if (query.from.empty()) {
    const auto to_tip = tip_position - last;
    last += to_tip >= 0 && to_tip < count ? to_tip : commit_at(db, last + count / 2) ? count / 2 : 0;
  }
  const auto first = last - count + 1;
  const auto placed = commits_between(db, first, last);
  json::array commits;
  Streaks streaks;
  for (const auto& [commit, position] : placed | std::views::reverse) {
    auto object = commit_json(commit);
    auto& runs = object["runs"].emplace_array();
    const auto keys = latest_attempts(db, tip.repo, commit.sha, 0);
    for (const auto key : keys) runs.push_back(result_json(db, key));
    streaks.add(db, commit, keys);
    const auto failed = failed_trunk_jobs(db, tip.repo, commit.sha);
    object["failed"] = json::array(failed.begin(), failed.end());
    commits.push_back(std::move(object));
  }
  const auto newer = last == tip_position ? "" : commit_at(db, last + count).value_or(tip).sha;
  const auto older = find_commit(db, tip.repo, placed.front().commit.parent);
  json::object object{{"repo", tip.repo},
                      {"branch", tip.branch},
                      {"tip", tip.sha},
                      {"newer", or_null(newer)},
                      {"older", or_null(older ? older->commit.sha : "")}};
  object["commits"] = std::move(commits);
  object["red"] = streaks.of_required(db, query.required_jobs);
  const auto windows = windows_near(db, first, last);
  object["windows"] = window_list(db, windows, last);
  object["more_windows"] = windows.size() == max_windows;
  return object;
}

json::object strip_json(Database& db, const StoredRun& stored) {
  const auto& facts = stored.facts;
  json::array attempts;
  for (const auto key : attempts_of(db, stored.run, facts.pr, max_attempts)) {
    attempts.push_back(result_json(db, key));
  }
  std::map<Hash, std::string> signatures;
  for (const auto& [failure, decision] : load_verdict(db, facts.key).value_or(Verdict{}).failures) {
    if (!failure.nameless) signatures[identity_of(failure, stored.run.repo)] = signature_text(failure);
  }
  json::array commits;
  const auto around = facts.position > 0
                          ? commits_between(db, facts.position - strip_reach, facts.position + strip_reach)
                          : std::vector<PlacedCommit>{};
  for (const auto& [commit, position] : around) {
    auto object = commit_json(commit);
    object["base"] = position == facts.position;
    auto& runs = object["runs"].emplace_array();
    for (const auto key : trunk_runs_of_family(db, facts.family, position)) {
      auto result = result_json(db, key);
      auto& shares = result["shares"].emplace_array();
      const auto other = load_run(db, key).value();
      for (const auto& mark : other.facts.failure_keys) {
        if (const auto own = signatures.find(mark.identity); own != signatures.end()) shares.emplace_back(own->second);
      }
      runs.push_back(std::move(result));
    }
    commits.push_back(std::move(object));
  }
  return {{"attempts", std::move(attempts)}, {"commits", std::move(commits)}};
}

}  // namespace redcause
