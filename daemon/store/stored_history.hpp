#pragma once

#include <unordered_map>

#include "store/database.hpp"
#include "store/watches.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// Hash lists never change, so they can be kept from one judgement to the next.
class ListCache {
public:
  History::HashList get(Database& db, Hash key);

private:
  std::unordered_map<Hash, History::HashList> m_lists;
  std::size_t m_hashes = 0;
};

/// History as one run's judgement reads it from the store. It notes every read as a watch.
class StoredHistory final : public History {
public:
  StoredHistory(Database& db, ListCache& lists, std::string repo, RunKey run, const std::vector<Ruling>& rulings)
      : m_db{db}, m_lists{lists}, m_repo{std::move(repo)}, m_run{run}, m_rulings{rulings} {}

  std::optional<PlacedCommit> commit(std::string_view sha) override;
  std::optional<Commit> commit_at(Position position) override;
  std::vector<PlacedCommit> landings(std::int64_t pr) override;
  std::vector<PlacedCommit> reverts_of(std::string_view sha) override;
  std::vector<PlacedCommit> reverts_between(Position from, Position to) override;
  std::optional<Change> change(std::int64_t pr, std::string_view head) override;
  std::optional<Change> change_at(std::int64_t pr, Time time) override;
  std::vector<std::int64_t> pulls_with_patch(std::string_view patch_id) override;
  std::optional<RunFacts> run(std::string_view id) override;
  Reach reach(RunKey run) override;
  std::vector<RunFacts> runs_on(std::string_view commit, Hash family) override;
  void walk_trunk(Hash family, Position from, Position to, const VisitCommit& visit) override;
  void walk_trunk_in_time(Hash family, Time from, Time to, const VisitRun& visit) override;
  void walk_passes(Hash family, Position low, Position high, Time from, Time to, const VisitRun& visit) override;
  void walk_pull_passes(Hash family, Position base, const VisitRun& visit) override;
  std::int64_t count_passes(Hash family, Time from, Time to, std::int64_t limit) override;
  NewFailureCounts new_failures(Hash family, Sort sort, Time latest, Time earliest, int limit) override;
  HashList list(Hash list) override { return m_lists.get(m_db, list); }
  bool scanned_alike(RunKey other) override;
  std::vector<Occurrence> occurrences(Hash identity, Hash family, Moment from, Moment to, int limit) override;
  std::vector<TrunkFailure> trunk_failures(Hash identity, Position from, Position to, int limit) override;
  Position fixed_by(Hash identity, Hash family, Position position) override;
  FlakeHistory& flakes() override;
  /// Not watched: the engine knows which runs a ruling concerns.
  const std::vector<Ruling>& rulings() override { return m_rulings; }

  /// Coalesced.
  std::vector<Watch> take_watches();

private:
  void watch(Topic topic, Hash subject, std::int64_t from = 0, std::int64_t to = 0);
  Hash scanner_of(RunKey run);

  Database& m_db;
  ListCache& m_lists;
  std::string m_repo;
  RunKey m_run;
  const std::vector<Ruling>& m_rulings;
  std::vector<Watch> m_watches;
  std::shared_ptr<FlakeHistory> m_flakes;
  std::optional<bool> m_scanners_vary;
  std::unordered_map<RunKey, Hash> m_scanners;
};

}  // namespace redcause
