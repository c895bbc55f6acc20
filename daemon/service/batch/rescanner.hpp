#pragma once

#include <map>

#include "service/batch/pattern_change.hpp"
#include "service/engine/pattern_catalog.hpp"
#include "store/rescans.hpp"
#include "store/runs.hpp"

namespace redcause {

/// Logs, by what reclassifying did with them.
struct LogCounts {
  std::int64_t current = 0;     ///< They had the patterns' scanner hash already.
  std::int64_t skipped = 0;     ///< They hold no literal of a changed pattern.
  std::int64_t scanned = 0;     ///< They were scanned again.
  std::int64_t resumed = 0;     ///< An interrupted pass had scanned them.
  std::int64_t pruned = 0;      ///< Their text is gone, so they keep their failures.
  std::int64_t incomplete = 0;  ///< Only the start of their text was stored, so they keep theirs too.
  std::int64_t redacted = 0;    ///< Of all these, how many held a new secret.

  LogCounts& operator+=(const LogCounts& other);
};
BOOST_DESCRIBE_STRUCT(LogCounts, (), (current, skipped, scanned, resumed, pruned, incomplete, redacted))

/// What some runs' logs need.
struct Rescans {
  struct Redacted {
    LogStamp log;
    std::vector<Frame> frames;
  };

  std::vector<Rescan> scans;
  std::vector<std::pair<LogStamp, Hash>> unchanged;  ///< Their scans hold, and need only the new scanner hash.
  std::vector<Redacted> texts;
  std::map<Hash, SharedPatterns> patterns;  ///< By scanner hash.
  LogCounts counts;
};

/// Works out what new patterns make of stored logs, with as little decoding as it can. It writes nothing.
/// For one thread.
class Rescanner {
public:
  /// With `resumes`, the new scans that wait in the store are by these patterns.
  Rescanner(Database& db, const PatternCatalog& catalog, bool resumes)
      : m_db{db}, m_catalog{catalog}, m_resumes{resumes} {}

  void operator()(const StoredRun& stored, Rescans& to);

private:
  void examine(const StoredRun& stored, const Run& report, LogId log, Rescans& to);
  Scan rescan(LogId log, const Scan& before, const Run& report, Matcher& matcher);

  Database& m_db;
  const PatternCatalog& m_catalog;
  bool m_resumes;
  Matchers m_matchers;
  std::map<std::pair<Hash, Hash>, PatternChange> m_changes;
};

}  // namespace redcause
