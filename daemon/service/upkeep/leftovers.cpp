#include "service/upkeep/leftovers.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "store/live_logs.hpp"
#include "store/retention/days.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t rows_per_step = 500;
/// A `reclassify` that is under way has stored its patterns, and no scan of theirs yet.
constexpr int newest_pattern_sets = 16;
constexpr int newest_receipts = 4096;

/// Keys, of which those in use are struck off.
class Unused {
public:
  explicit Unused(std::vector<std::int64_t> sorted) : m_keys{std::move(sorted)}, m_used(m_keys.size()) {}

  void strike(std::int64_t key) {
    const auto found = std::ranges::lower_bound(m_keys, key);
    if (found != m_keys.end() && *found == key) m_used[static_cast<std::size_t>(found - m_keys.begin())] = true;
  }
  [[nodiscard]] std::vector<std::int64_t> left() const {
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

struct Leftovers {
  std::vector<LogId> logs;
  std::vector<Hash> lists, scanners;
};

Leftovers find_leftovers(Database& db, LogId last_log, const std::stop_token& stop) {
  const Transaction snapshot{db};
  Unused logs{db.column<LogId>("SELECT id FROM logs WHERE id <= ? ORDER BY id", last_log)};
  Unused lists{db.column<Hash>("SELECT hash FROM hash_lists ORDER BY hash")};
  Unused scanners{db.column<Hash>(
      "SELECT hash FROM (SELECT hash FROM pattern_sets ORDER BY rowid DESC LIMIT -1 OFFSET ?) ORDER BY hash",
      newest_pattern_sets)};
  std::array<Hash, 4> digest{};
  std::string_view reports;
  for (auto rows = db.query("SELECT printed, passed, skipped, listing, reports FROM runs");
       rows.next(digest[0], digest[1], digest[2], digest[3], reports);) {
    if (stop.stop_requested()) return {};
    for (const auto list : digest) lists.strike(list);
    if (last_log == 0) continue;
    for (const auto& report : unpack<std::vector<Run>>(reports)) {
      for (const auto& log : {report.log, report.junit}) logs.strike(log ? log->id : 0);
    }
  }
  for (const auto log : db.column<LogId>("SELECT log FROM live_logs WHERE log != 0")) logs.strike(log);
  Hash scanner = 0;
  for (auto rows = db.query("SELECT printed, passed, skipped, listing, patterns FROM logs");
       rows.next(digest[0], digest[1], digest[2], digest[3], scanner);) {
    if (stop.stop_requested()) return {};
    for (const auto list : digest) lists.strike(list);
    scanners.strike(scanner);
  }
  return {logs.left(), lists.left(), scanners.left()};
}

/// From now on the table `reused` gets each list and scanner hash that a log or a run is written with.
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

template <class Key, class Remove>
void remove_each(Writer& writer, const std::vector<Key>& keys, const std::stop_token& stop, Remove remove) {
  for (std::span rest{keys}; !rest.empty() && !stop.stop_requested();) {
    const auto some = rest.first(std::min(rest.size(), rows_per_step));
    rest = rest.subspan(some.size());
    const auto task = [&](Engine& engine) {
      for (const auto& key : some) remove(engine.db(), key);
      lower_cutoffs(engine.db());
    };
    // The engine remembers what it has stored.
    writer.write_alone(task, [](Engine& engine, const Engine::Changes&) {
      engine.forget();
      return true;
    });
  }
}

using NamedLog = std::pair<std::string, LiveLogRow>;

/// Old growing logs that nothing is left to end, and ended ones whose files went unnoticed, as in a polled folder.
std::vector<NamedLog> unfollowed_logs(Database& db, const Config& config, LogId last_log) {
  auto watched = config.watch;
  std::error_code error;
  for (auto& path : watched) path = fs::weakly_canonical(path, error) / "";
  const auto is_followed = [&](const std::string& name) {
    if (name.starts_with(jenkins_log_prefix)) return !config.jenkins_home.empty();
    return !name.starts_with('/') ||
           std::ranges::any_of(watched, [&](const auto& top) { return name.starts_with(top); });
  };
  const auto is_gone = [&](const std::string& path) { return !fs::exists(path, error) && !error; };
  std::vector<NamedLog> found;
  auto rows = db.query("SELECT name, log, checkpoint FROM live_logs WHERE log <= ?", last_log);
  for (NamedLog one; rows.next(one.first, one.second.log, one.second.checkpoint);) {
    const auto& [name, row] = one;
    if (row.log != 0 ? !is_followed(name)
                     : name.starts_with('/') && is_gone(name + ".log") && is_gone(name + ".json")) {
      found.push_back(one);
    }
  }
  // Uploads leave a receipt, which matters for only a few minutes.
  auto receipts = db.query(
      "SELECT name, checkpoint FROM live_logs WHERE log = 0 AND name GLOB 'upload:*' ORDER BY rowid DESC LIMIT -1 "
      "OFFSET ?",
      newest_receipts);
  for (NamedLog one; receipts.next(one.first, one.second.checkpoint);) found.push_back(one);
  return found;
}

void forget_unless_changed(Database& db, const NamedLog& seen) {
  const auto& [name, row] = seen;
  if (load_live_log(db, name).checkpoint == row.checkpoint) delete_log(db, end_live_log(db, name, {}));
}

}  // namespace

void prune_leftovers(Service& service, Database& reader, LogId last_log, const std::stop_token& stop) {
  auto& writer = service.writer();
  remove_each(writer, unfollowed_logs(reader, *service.config(), last_log), stop, forget_unless_changed);

  writer.write([](Engine& engine) { start_noting_reuse(engine.db()); });
  const auto leftovers = find_leftovers(reader, last_log, stop);
  remove_each(writer, leftovers.logs, stop, delete_log);
  remove_each(writer, leftovers.lists, stop, [](Database& db, Hash list) {
    db.run("DELETE FROM hash_lists WHERE hash = ? AND hash NOT IN reused", list);
  });
  remove_each(writer, leftovers.scanners, stop, [](Database& db, Hash scanner) {
    db.run("DELETE FROM pattern_sets WHERE hash = ? AND hash NOT IN reused", scanner);
  });
  writer.write([](Engine& engine) { stop_noting_reuse(engine.db()); });
}

}  // namespace redcause
