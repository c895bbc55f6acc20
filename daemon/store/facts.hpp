// Reads commits, changes and rulings, each merged from its reports.
#pragma once

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// Those that have any run, in order.
std::vector<std::string> repositories(Database& db);

/// Each gives only commits that a trusted source reported.
std::optional<PlacedCommit> find_commit(Database& db, std::string_view repo, std::string_view sha);
std::optional<Commit> commit_at(Database& db, Position position);
/// Oldest first.
std::vector<PlacedCommit> commits_between(Database& db, Position first, Position last);
/// Reads all rows of a query for `reports, position`.
std::vector<PlacedCommit> read_commits(Rows rows);
/// A commit's position if it is on trunk. Otherwise a negative number that stands for it alone; 0 for no sha.
Position position_of(Database& db, std::string_view repo, std::string_view sha);
Position off_trunk_position(std::string_view repo, std::string_view sha);

/// Reads the first row of a query for a change's `reports`.
std::optional<Change> read_change(Rows rows);
std::optional<Change> find_change(Database& db, std::string_view repo, std::int64_t pr, std::string_view head);

/// The latest form of each, withdrawn ones too, newest first.
std::vector<Ruling> load_rulings(Database& db, std::string_view repo);
inline bool in_force(const Ruling& ruling) {
  return !ruling.withdrawn && is_trusted(ruling.source) &&
         (ruling.source == Trust::operator_ || ruling.kind == RulingKind::overrule);
}

}  // namespace redcause
