#include "store/retention/unused.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "model/event.hpp"
#include "store/live_logs.hpp"

namespace redcause {
namespace {

/// The newest pattern sets are always kept: a `reclassify` under way stores its patterns before any scan uses them.
constexpr int newest_pattern_sets = 16;

/// A table's keys, and which of them are in use.
class KeyUse {
public:
  explicit KeyUse(std::vector<std::int64_t> sorted) : m_keys{std::move(sorted)}, m_used(m_keys.size()) {}

  void mark_used(std::int64_t key) {
    const auto found = std::ranges::lower_bound(m_keys, key);
    if (found != m_keys.end() && *found == key) m_used[static_cast<std::size_t>(found - m_keys.begin())] = true;
  }
  [[nodiscard]] std::vector<std::int64_t> unused() const {
    std::vector<std::int64_t> keys;
    for (std::size_t i = 0; i < m_keys.size(); ++i) {
      if (!m_used[i]) keys.push_back(m_keys[i]);
    }
    return keys;
  }

private:
  std::vector<std::int64_t> m_keys;
  std::vector<bool> m_used;
};

}  // namespace

UnusedRows find_unused_rows(Database& db, LogId last_log, const std::stop_token& stop) {
  const Transaction snapshot{db};
  KeyUse logs{db.column<LogId>("SELECT id FROM logs WHERE id <= ? ORDER BY id", last_log)};
  KeyUse lists{db.column<Hash>("SELECT hash FROM hash_lists ORDER BY hash")};
  KeyUse scanners{db.column<Hash>(
      "SELECT hash FROM (SELECT hash FROM pattern_sets ORDER BY rowid DESC LIMIT -1 OFFSET ?) ORDER BY hash",
      newest_pattern_sets)};
  std::array<Hash, 4> digest{};
  std::string_view reports;
  for (auto rows = db.query("SELECT printed, passed, skipped, listing, reports FROM runs");
       rows.next(digest[0], digest[1], digest[2], digest[3], reports);) {
    if (stop.stop_requested()) return {};
    for (const auto list : digest) lists.mark_used(list);
    if (last_log == 0) continue;
    for (const auto& report : unpack<std::vector<Run>>(reports)) {
      for (const auto& log : {report.log, report.junit}) logs.mark_used(log ? log->id : 0);
    }
  }
  for (const auto& growing : growing_logs(db)) logs.mark_used(growing.log);
  Hash scanner = 0;
  for (auto rows = db.query("SELECT printed, passed, skipped, listing, patterns FROM logs");
       rows.next(digest[0], digest[1], digest[2], digest[3], scanner);) {
    if (stop.stop_requested()) return {};
    for (const auto list : digest) lists.mark_used(list);
    scanners.mark_used(scanner);
  }
  return {logs.unused(), lists.unused(), scanners.unused()};
}

void start_noting_reuse(Database& db) {
  db.script("CREATE TEMP TABLE IF NOT EXISTS reused (hash INTEGER)");
  for (const auto& [table, change] : {std::pair{"logs", "INSERT"}, {"logs", "UPDATE"}, {"runs", "INSERT"}}) {
    db.script(fmt::format(
        "CREATE TEMP TRIGGER IF NOT EXISTS reuse_{0}_{1} AFTER {1} ON main.{0} BEGIN INSERT INTO reused VALUES"
        " (new.printed), (new.passed), (new.skipped), (new.listing){2}; END",
        table, change, table == std::string_view{"logs"} ? ", (new.patterns)" : ""));
  }
  db.script("CREATE INDEX IF NOT EXISTS temp.reused_by_hash ON reused (hash)");
}

void stop_noting_reuse(Database& db) {
  db.script(
      "DROP TRIGGER reuse_logs_INSERT; DROP TRIGGER reuse_logs_UPDATE; DROP TRIGGER reuse_runs_INSERT; DROP TABLE "
      "reused");
}

void delete_hash_list_unless_reused(Database& db, Hash list) {
  db.run("DELETE FROM hash_lists WHERE hash = ? AND hash NOT IN reused", list);
}

void delete_pattern_set_unless_reused(Database& db, Hash scanner) {
  db.run("DELETE FROM pattern_sets WHERE hash = ? AND hash NOT IN reused", scanner);
}

}  // namespace redcause
