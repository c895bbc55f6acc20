#pragma once

#include <map>

#include "verdict/indexed_run.hpp"
#include "verdict/relatedness.hpp"
#include "verdict/settings.hpp"
#include "verdict/tested_change.hpp"

namespace redcause {

/// What all failures of one run have in common. It reads each part of history once, when a failure first asks.
class RunContext {
public:
  using Runs = std::span<const IndexedRun>;

  struct TrunkCommit {
    bool reverts = false;
    bool edits_the_same_files = false;  ///< As the judged change.
    ChangedFiles files;
  };

  RunContext(History& source, const JudgeSettings& chosen, const TestedChange& change, std::size_t failures);

  /// A family's runs on the first trunk commit from `from` to `to` that has any. `to` may lie on either side.
  Runs first_tested(Hash family, Position from, Position to);
  /// The runs of this job's family on a commit or a head.
  Runs runs_on(const std::string& commit);
  /// Some green runs of this job's family, one for each commit or head, as `History::walk_passes` gives them.
  std::span<const RunFacts> passes(Position low, Position high, Time from, Time to);
  /// The same, for the first PRs that passed on one base.
  std::span<const RunFacts> pull_passes_on(Position base);
  /// How often this job has passed in that time, up to `most_passes_counted`.
  std::int64_t count_passes(Time from, Time to);
  /// This job's trunk runs that had started by then, the latest first.
  Runs trunk_runs_before(Time time);
  const TrunkCommit* trunk_commit(Position position);
  const ChangedFiles& files_of(const RunFacts& pull_run);
  NewFailureCounts new_failures(Sort sort);

  [[nodiscard]] bool has_many_failures() const { return failure_count >= 5; }

  static constexpr std::int64_t most_passes_counted = 1000;

  History& history;
  const JudgeSettings& settings;
  const TestedChange& tested;
  const RunFacts& run;
  const ChangedFiles files;
  const std::size_t failure_count;

private:
  std::map<std::tuple<Hash, Position, Position>, std::vector<IndexedRun>> m_tested;
  std::map<std::string, std::vector<IndexedRun>> m_heads;
  std::map<std::tuple<Position, Position, Time, Time>, std::vector<RunFacts>> m_passes;
  std::map<Position, std::vector<RunFacts>> m_pull_passes;
  std::map<std::pair<Time, Time>, std::int64_t> m_counts;
  std::map<Time, std::vector<IndexedRun>> m_before;
  std::map<Position, std::optional<TrunkCommit>> m_commits;
  std::map<std::string, ChangedFiles> m_files;
  std::map<Sort, NewFailureCounts> m_new_failures;
};

/// Whether every shard of a job has a green run among these.
bool all_green(RunContext::Runs runs);

}  // namespace redcause
