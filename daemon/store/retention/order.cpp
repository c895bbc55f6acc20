#include "store/retention/order.hpp"

#include <algorithm>
#include <map>

#include "store/live_logs.hpp"

namespace redcause {
namespace {

/// Takes rows from the newest to the oldest, and gives them back in the order in which to prune them.
class FairOrder {
public:
  void add(std::int64_t key, Hash repo, std::int64_t size) { m_rows.push_back({key, size, m_totals[repo] += size}); }

  std::vector<std::int64_t> all_but(std::int64_t kept_size) {
    std::ranges::stable_sort(m_rows, {}, &Row::size_with_newer);
    std::vector<std::int64_t> keys;
    for (const auto& row : m_rows) {
      kept_size -= row.size;
      if (kept_size < 0) keys.push_back(row.key);
    }
    std::ranges::reverse(keys);
    return keys;
  }

private:
  struct Row {
    std::int64_t key, size;
    std::int64_t size_with_newer;  ///< Of its own repository.
  };

  std::vector<Row> m_rows;
  std::map<Hash, std::int64_t> m_totals;
};

/// Sorted by log.
std::vector<std::pair<LogId, Hash>> repos_of_logs(Database& db) {
  std::vector<std::pair<LogId, Hash>> repos;
  auto rows = db.query(
      "SELECT value ->> '$.log.id' AS log_id, repo FROM runs, json_each(reports)"
      " WHERE log_id >= (SELECT min(log) FROM frames)");
  LogId log = 0;
  for (std::string_view repo; rows.next(log, repo);) repos.emplace_back(log, hash_of(repo));
  std::ranges::sort(repos);
  return repos;
}

}  // namespace

std::vector<RunKey> runs_in_pruning_order(Database& db, std::size_t kept) {
  FairOrder order;
  auto rows = db.query("SELECT key, repo FROM runs ORDER BY key DESC");
  RunKey key = 0;
  for (std::string_view repo; rows.next(key, repo);) order.add(key, hash_of(repo), 1);
  return order.all_but(static_cast<std::int64_t>(kept));
}

std::vector<LogId> logs_in_pruning_order(Database& db, std::int64_t kept_bytes) {
  const Transaction snapshot{db};
  const auto repos = repos_of_logs(db);
  const auto growing = growing_logs(db);
  FairOrder order;
  auto rows = db.query("SELECT log, sum(length(grams) + length(data)) FROM frames GROUP BY log ORDER BY log DESC");
  LogId log = 0;
  for (std::int64_t size = 0; rows.next(log, size);) {
    if (std::ranges::binary_search(growing, log, {}, &GrowingLog::log)) continue;
    const auto owner = std::ranges::lower_bound(repos, log, {}, &std::pair<LogId, Hash>::first);
    order.add(log, owner != repos.end() && owner->first == log ? owner->second : 0, size);
  }
  return order.all_but(kept_bytes);
}

}  // namespace redcause
