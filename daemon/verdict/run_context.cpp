#include "verdict/run_context.hpp"

#include <algorithm>

namespace redcause {
namespace {

/// One passing head is nearly always enough. The others are read in case that head contains the fix.
constexpr std::size_t max_passing_heads = 3;
/// The nearest heads of a sharded job often have shards that are still running, and so show no pass.
constexpr std::size_t max_sharded_heads = 12;
constexpr int max_passes_searched = 80;
constexpr int new_failures_counted = 40;
constexpr std::size_t max_recent_commits = 3;
/// A nightly trunk run is still the latest word after a weekend.
constexpr Time max_age_of_trunk_run = 3 * day;

template <class Map, class Make>
const Map::mapped_type& cached(Map& map, const typename Map::key_type& key, Make make) {
  const auto found = map.find(key);
  return (found != map.end() ? found : map.emplace(key, make()).first)->second;
}

History::VisitRun one_for_each_head(const RunFacts& run, std::vector<RunFacts>& to) {
  const auto max_heads = run.shard > 0 || run.shards > 1 ? max_sharded_heads : max_passing_heads;
  return [&to, max_heads, searched = 0](const RunFacts& pass) mutable {
    if (std::ranges::count(to, pass.commit, &RunFacts::commit) == 0) to.push_back(pass);
    return to.size() < max_heads && ++searched < max_passes_searched;
  };
}

}  // namespace

RunContext::RunContext(History& source, const JudgeSettings& chosen, const TestedChange& change, std::size_t failures)
    : history{source},
      settings{chosen},
      tested{change},
      run{change.facts},
      files{change.files},
      failure_count{failures} {}

RunContext::Runs RunContext::first_tested(Hash family, Position from, Position to) {
  return cached(m_tested, {family, from, to}, [&] {
    std::vector<IndexedRun> found;
    history.walk_trunk(family, from, to, [&](Position, auto runs) {
      found = indexed(runs);
      return false;
    });
    return found;
  });
}

RunContext::Runs RunContext::runs_on(const std::string& commit) {
  return cached(m_heads, commit, [&] {
    auto runs = history.runs_on(commit, run.family);
    // Any job can invent runs, so untrusted ones count only when judging an untrusted run on the same commit.
    if (run.trusted() || commit != run.commit) std::erase_if(runs, std::not_fn(&RunFacts::trusted));
    return indexed(runs);
  });
}

std::span<const RunFacts> RunContext::passes(Position low, Position high, Time from, Time to) {
  return cached(m_passes, {low, high, from, to}, [&] {
    std::vector<RunFacts> found;
    history.walk_passes(run.family, low, high, from, to, one_for_each_head(run, found));
    return found;
  });
}

std::span<const RunFacts> RunContext::pull_passes_on(Position base) {
  return cached(m_pull_passes, base, [&] {
    std::vector<RunFacts> found;
    history.walk_pull_passes(run.family, base, one_for_each_head(run, found));
    return found;
  });
}

std::int64_t RunContext::count_passes(Time from, Time to) {
  const std::int64_t shards = std::clamp(run.shards, 1, 10);
  if (from > to) return 0;
  return cached(m_counts, {from, to},
                [&] { return history.count_passes(run.family, from, to, most_passes_counted * shards) / shards; });
}

RunContext::Runs RunContext::trunk_runs_before(Time time) {
  return cached(m_before, time, [&] {
    std::vector<IndexedRun> found;
    std::set<std::string> commits;
    history.walk_trunk_in_time(run.family, time, time - max_age_of_trunk_run, [&](const RunFacts& other) {
      commits.insert(other.commit);
      if (commits.size() <= max_recent_commits) found.emplace_back(other);
      return commits.size() <= max_recent_commits;
    });
    return found;
  });
}

const RunContext::TrunkCommit* RunContext::trunk_commit(Position position) {
  const auto& found = cached(m_commits, position, [&]() -> std::optional<TrunkCommit> {
    const auto commit = history.commit_at(position);
    if (!commit) return std::nullopt;
    ChangedFiles edited{commit->files};
    const bool overlaps = edited.overlap(files);
    return TrunkCommit{!commit->reverts.empty(), overlaps, std::move(edited)};
  });
  return found ? &*found : nullptr;
}

const ChangedFiles& RunContext::files_of(const RunFacts& pull_run) {
  return cached(m_files, pull_run.commit,
                [&] { return ChangedFiles{history.change(pull_run.pr, pull_run.commit).value_or(Change{}).files}; });
}

NewFailureCounts RunContext::new_failures(Sort sort) {
  return cached(m_new_failures, sort, [&] {
    return history.new_failures(run.family, sort, run.time - 1, run.time - settings.flake_days * day,
                                new_failures_counted);
  });
}

bool all_green(RunContext::Runs runs) {
  std::map<int, bool> shards;
  int expected = 1;
  for (const auto& run : runs) {
    shards[run.shard] = shards[run.shard] || run.green();
    expected = std::max(expected, run.shards);
  }
  return std::ssize(shards) >= expected && std::ranges::all_of(shards, [](const auto& shard) { return shard.second; });
}

}  // namespace redcause
