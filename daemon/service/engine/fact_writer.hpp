#pragma once

#include <set>

#include "service/engine/prepare.hpp"
#include "store/runs.hpp"
#include "verdict/family.hpp"

namespace redcause {

/// What a batch of writes has left to do, and whom it concerns.
struct Pending {
  explicit Pending(Database& db) : runs{db, backlog} {}

  Backlog backlog;
  RunWriter runs;
  std::set<std::pair<std::string, std::int64_t>> pulls;  ///< Those that changed, by repository and number.
  bool rulings_changed = false;
};

/// Stores facts, and keeps each run in its place: on trunk, in a PR or on neither.
class FactWriter {
public:
  FactWriter(Database& db, const JudgeSettings& settings, Pending& pending);

  /// From now on, and for any later writer of this store, new facts also go into the outbox if there is a fleet.
  void join(const FleetConfig& fleet);

  void add(const PreparedEvent& event);
  /// Works out again all that follows from a run's reports, such as after its log was scanned anew.
  void refresh(RunKey key);
  /// Removes a run with its judgement, and leaves its logs.
  void remove(const StoredRun& run);
  /// Tells the readers of a PR to look at it again.
  void touch_pull(const std::string& repo, std::int64_t pr) { m_pending.pulls.emplace(repo, pr); }
  /// Keeps the text of a set that has made a stored scan.
  void remember(const PatternSet& patterns);
  /// Call when stored logs have been given other scanner hashes.
  void scanners_changed() { m_pending.backlog.touch(Topic::scanners, 0); }
  /// Call when the ruling's failure has been given another signature.
  void signature_renamed(const Ruling& ruling);

private:
  /// Each says whether the report is new.
  bool add_commit(Commit report);
  bool add_change(Change report);
  bool add_run(Run report, const PreparedEvent& event);
  bool add_ruling(Ruling report);

  void touch(const Commit& commit, Position position);
  void follow_moves(const std::string& repo, const std::map<std::string, Position>& moved);
  void refresh_all(const std::vector<RunKey>& keys);
  void queue_concerned(const Ruling& ruling);
  std::optional<StoredRun> gather(const Run& report, std::vector<Run>& reports);
  void store_logs(Run& report, const PreparedEvent& event);
  void place(const StoredRun* before, std::vector<Run> reports);
  void choose_lane(const Run& run, Trust announced_by, RunFacts& facts);
  const Family& family(const Run& run);

  Database& m_db;
  const JudgeSettings& m_settings;
  Pending& m_pending;
  FleetConfig m_fleet;
  std::unordered_map<Hash, Family> m_families;
  std::set<Hash> m_known_patterns;
};

}  // namespace redcause
