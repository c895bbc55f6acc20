#pragma once

#include <functional>
#include <unordered_set>

#include "store/logs.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// A log as it was when it was read. Its id alone may have gone to another since.
struct LogStamp {
  LogId id = 0;
  Hash stamp = 0;
};

inline LogStamp stamp_of(LogId log, const LogRow& row) {
  return {log, hash_of(row.stored_at, hash_of(row.bytes, log))};
}

/// What a log is to get.
struct StagedScan {
  LogStamp log;
  RunKey run = 0;
  bool failed = false;  ///< The run.
  Hash scanner = 0;
  bool hides_secrets = false;
  std::optional<Scan> scan;  ///< Unless the stored one holds.
};

/// New scans that wait for the switch, and then the report that waits to be read. They lie in a file of their own,
/// which takes nothing from the store's writer and outlasts an interruption.
/// A pass is one `reclassify` from start to end; a new one takes the file over.
class Staging {
public:
  using Earlier = std::unordered_set<Hash>;

  /// Starts a pass if `pass` is 0. Throws InputError if it is not the latest.
  Staging(const std::filesystem::path& path, std::int64_t pass);

  [[nodiscard]] std::int64_t pass() const { return m_pass; }
  static Hash key_of(LogStamp log, Hash scanner) { return hash_of(scanner, log.stamp); }
  /// The keys of the scans that earlier passes left for runs after this one.
  Earlier earlier(RunKey after);
  void add(const StagedScan& staged);
  /// Makes an earlier pass's scan part of this one.
  void resume(LogId log);
  /// Until `visit` returns false.
  void for_each(const std::function<bool(StagedScan)>& visit);

  void clear_report() { m_db.run("DELETE FROM report"); }
  void add_to_report(std::string_view json);
  std::vector<std::string> report(std::int64_t skipped, std::int64_t limit);

  /// Nothing lasts without one of these two, and nothing may be called after them.
  void commit() { m_transaction.commit(); }
  void remove();

private:
  static Database& prepared(Database& db);

  Database m_db;
  Transaction m_transaction{prepared(m_db)};
  std::int64_t m_pass;
};

}  // namespace redcause
