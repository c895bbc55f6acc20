#include "store/facts.hpp"

#include "base/codec.hpp"
#include "store/watches.hpp"
#include "verdict/merge_reports.hpp"

namespace redcause {

std::vector<std::string> repositories(Database& db) {
  std::vector<std::string> names;
  // One seek for each, where DISTINCT would read every run.
  while (auto next =
             db.value<std::string>("SELECT min(repo) FROM runs WHERE repo > ?", names.empty() ? "" : names.back())) {
    names.push_back(std::move(*next));
  }
  return names;
}

std::vector<PlacedCommit> read_commits(Rows rows) {
  std::vector<PlacedCommit> commits;
  Position position = 0;
  for (std::string_view reports; rows.next(reports, position);) {
    if (position > 0) commits.push_back({merged(unpack<std::vector<Commit>>(reports)), position});
  }
  return commits;
}

std::optional<PlacedCommit> find_commit(Database& db, std::string_view repo, std::string_view sha) {
  auto found = read_commits(db.query("SELECT reports, position FROM commits WHERE repo = ? AND sha = ?", repo, sha));
  return found.empty() ? std::nullopt : std::optional{std::move(found.front())};
}

std::optional<Commit> commit_at(Database& db, Position position) {
  if (position <= 0) return std::nullopt;
  auto found = read_commits(db.query("SELECT reports, position FROM commits WHERE position = ?", position));
  return found.empty() ? std::nullopt : std::optional{std::move(found.front().commit)};
}

std::vector<PlacedCommit> commits_between(Database& db, Position first, Position last) {
  return read_commits(
      db.query("SELECT reports, position FROM commits WHERE position BETWEEN ? AND ? ORDER BY position", first, last));
}

Position off_trunk_position(std::string_view repo, std::string_view sha) {
  return -1 - (key_of(repo, sha) & ((Position{1} << 60U) - 1));
}

Position position_of(Database& db, std::string_view repo, std::string_view sha) {
  if (sha.empty()) return 0;
  const auto position =
      db.value<Position>("SELECT position FROM commits WHERE repo = ? AND sha = ?", repo, sha).value_or(0);
  return position > 0 ? position : off_trunk_position(repo, sha);
}

std::optional<Change> read_change(Rows rows) {
  std::string_view reports;
  if (!rows.next(reports)) return std::nullopt;
  return merged(unpack<std::vector<Change>>(reports));
}

std::optional<Change> find_change(Database& db, std::string_view repo, std::int64_t pr, std::string_view head) {
  return read_change(db.query("SELECT reports FROM changes WHERE repo = ? AND pr = ? AND head = ?", repo, pr, head));
}

std::vector<Ruling> load_rulings(Database& db, std::string_view repo) {
  std::vector<Ruling> rulings;
  for (const auto& reports : db.column<std::string>("SELECT reports FROM rulings WHERE repo = ? ORDER BY id", repo)) {
    rulings.push_back(merged(unpack<std::vector<Ruling>>(reports)));
  }
  std::ranges::stable_sort(rulings, std::greater{}, &Ruling::time);
  return rulings;
}

}  // namespace redcause
