#pragma once

#include <map>

#include "service/batch/pattern_change.hpp"
#include "service/batch/staging.hpp"
#include "service/engine/pattern_catalog.hpp"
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

  std::vector<StagedScan> scans;
  std::vector<LogId> resumed;
  std::vector<Redacted> texts;
  std::map<Hash, SharedPatterns> patterns;  ///< By the scanner hashes in `scans`.
  LogCounts counts;
};

/// Works out what new patterns make of stored logs, with as little decoding as it can. It writes nothing.
/// For one thread.
class Rescanner {
public:
  Rescanner(Database& db, const PatternCatalog& catalog, const Staging::Earlier& earlier)
      : m_db{db}, m_catalog{catalog}, m_earlier{earlier} {}

  void operator()(const StoredRun& stored, Rescans& to);

private:
  void examine(const StoredRun& stored, const Run& report, LogId log, Rescans& to);
  Scan rescan(LogId log, const Scan& before, const Run& report, Matcher& matcher);

  Database& m_db;
  const PatternCatalog& m_catalog;
  const Staging::Earlier& m_earlier;
  Matchers m_matchers;
  std::map<std::pair<Hash, Hash>, PatternChange> m_changes;
};

}  // namespace redcause
