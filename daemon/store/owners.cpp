#include "store/owners.hpp"

#include <algorithm>

#include "base/codec.hpp"

namespace redcause {
namespace {

std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

bool save_owners_file(Database& db, OwnersFile file) {
  if (!is_trusted(file.source)) return false;
  // An operator may give owners to a repository that has no file of its own.
  if (const auto known = file.path.empty() ? load_owners_file(db, file.repo) : std::nullopt;
      known && !known->path.empty() && known->source > file.source) {
    return false;
  }
  file.text = plain_lines(file.text);
  // A time in the future would shut out every later file.
  db.run(
      "INSERT INTO owners_files VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
      " SET time = excluded.time, version = excluded.version, report = excluded.report"
      " WHERE excluded.time >= time AND excluded.report != report",
      file.repo, std::min(file.time, now()), hash_of(file.text, hash_of(name_of(file.forge))), pack(file));
  return db.changes() > 0;
}

std::optional<OwnersFile> load_owners_file(Database& db, std::string_view repo) {
  const auto report = db.value<std::string>("SELECT report FROM owners_files WHERE repo = ?", repo);
  return report ? std::optional{unpack<OwnersFile>(*report)} : std::nullopt;
}

std::optional<Hash> owners_version(Database& db, std::string_view repo) {
  return db.value<Hash>("SELECT version FROM owners_files WHERE repo = ?", repo);
}

void save_trunk_paths(Database& db, const Commit& commit) {
  if (!commit.files) return;
  for (const auto& path : *commit.files)
    db.run("INSERT OR IGNORE INTO trunk_paths VALUES (?, ?, ?)", commit.repo, file_name(path), path);
}

bool is_trunk_path(Database& db, std::string_view repo, std::string_view path) {
  return db
      .value<int>("SELECT 1 FROM trunk_paths WHERE repo = ? AND name = ? AND path = ?", repo, file_name(path), path)
      .has_value();
}

std::vector<std::string> trunk_paths_named(Database& db, std::string_view repo, std::string_view name, int most) {
  std::string last{name};
  if (name.ends_with('.')) last.back() = '/';  // It sorts just after the dot.
  return db.column<std::string>("SELECT path FROM trunk_paths WHERE repo = ? AND name BETWEEN ? AND ? LIMIT ?", repo,
                                name, last, most);
}

}  // namespace redcause
