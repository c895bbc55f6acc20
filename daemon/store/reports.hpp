// Every report of each commit, change and ruling, best first. `store/facts.hpp` reads them merged.
#pragma once

#include <functional>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

std::vector<Commit> load_commit_reports(Database& db, std::string_view repo, std::string_view sha);
std::vector<Change> load_change_reports(Database& db, std::string_view repo, std::int64_t pr, std::string_view head);
std::vector<Ruling> load_ruling_reports(Database& db, std::string_view repo, std::string_view id);

/// Each takes the merged fact, and the reports that it was merged from.
void save_commit(Database& db, const Commit& commit, const std::vector<Commit>& reports, Position position);
void save_change(Database& db, const Change& change, const std::vector<Change>& reports);
void save_ruling(Database& db, const Ruling& ruling, const std::vector<Ruling>& reports);

/// Commits in their order, then changes, rulings and CODEOWNERS files. An empty `repo` stands for all.
void for_each_report(Database& db, std::string_view repo, const std::function<void(const Fact&)>& visit);
std::vector<std::string> repositories_with_rulings(Database& db);

/// The time of a trunk commit, or else of the first trusted push of this head. 0 if neither is known.
Time commit_time(Database& db, std::string_view repo, std::string_view sha);
/// The lowest PR that a report with at least this trust gives this head, or 0.
std::int64_t pull_with_head(Database& db, std::string_view repo, std::string_view head, Trust least);

}  // namespace redcause
