#pragma once

#include <map>

#include "store/database.hpp"
#include "store/watches.hpp"
#include "verdict/stored_run.hpp"

namespace redcause {

/// The columns that `read_run_facts` takes.
#define REDCAUSE_RUN_FACTS                                                                                 \
  "key, id, lane, trusted, pr, sha, family, shard, shards, position, attempt, started, time, conclusion, " \
  "scanned, printed, passed, skipped, listing, marks"

void read_run_facts(Rows& rows, RunFacts& to);

std::optional<StoredRun> load_run(Database& db, RunKey key);
/// By its id or an alias.
std::optional<RunKey> find_run(Database& db, std::string_view repo, std::string_view id);

/// Writes runs, and tells the backlog what that changes.
class RunWriter {
public:
  RunWriter(Database& db, Backlog& backlog) : m_db{db}, m_backlog{backlog} {}

  /// Sets the run's key if it is new.
  void save(const StoredRun* before, StoredRun& after);
  /// Writes only what judging finds out about a run.
  void set_failure_keys(StoredRun& run, std::vector<FailureKey> failure_keys);
  void remove(const StoredRun& run);
  /// Writes each family's count of runs by week. Call before committing.
  void flush_volumes();

private:
  void touch(const StoredRun& run, RunKey except = 0);
  void count(const StoredRun& run, int sign);

  Database& m_db;
  Backlog& m_backlog;
  std::map<std::pair<Hash, Time>, std::int64_t> m_volume_changes;
};

}  // namespace redcause
