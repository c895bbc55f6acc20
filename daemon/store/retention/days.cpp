#include "store/retention/days.hpp"

#include <array>

#include <fmt/core.h>

namespace redcause {
namespace {

/// Each has a column of its name in `days`.
constexpr std::array tables{"logs", "runs", "commits", "changes", "rulings", "stream"};

std::string highest_row(std::string_view table) {
  return fmt::format("(SELECT coalesce(max(rowid), 0) FROM {})", table);
}

Cutoff cutoff_in(Rows rows) {
  Cutoff at;
  rows.next(at.logs, at.runs, at.commits, at.changes, at.rulings, at.stream);
  return at;
}

}  // namespace

bool count_day(Database& db, Time time, int kept) {
  if (db.value<Time>("SELECT date FROM days ORDER BY number DESC") == time / day) return false;
  std::string sql = "INSERT INTO days VALUES (NULL, ?";
  for (const auto* table : tables) sql += ", " + highest_row(table);
  db.run(sql + ")", time / day);
  db.run("DELETE FROM days WHERE number < ?", db.last_key() - kept);
  return true;
}

#define REDCAUSE_CUTOFF "SELECT logs, runs, commits, changes, rulings, stream FROM days"

Cutoff older_than(Database& db, int days) {
  return cutoff_in(db.query(REDCAUSE_CUTOFF " ORDER BY number DESC LIMIT 1 OFFSET ?", days));
}

Cutoff older_than_run(Database& db, std::int64_t run) {
  return cutoff_in(db.query(REDCAUSE_CUTOFF " WHERE runs > 0 AND runs <= ? ORDER BY number DESC", run));
}

void lower_cutoffs(Database& db) {
  for (const auto* table : tables)
    db.run(fmt::format("UPDATE days SET {0} = {1} WHERE {0} > {1}", table, highest_row(table)));
}

}  // namespace redcause
