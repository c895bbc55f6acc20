#include "store/pattern_sets.hpp"

namespace redcause {

void save_pattern_set(Database& db, Hash scanner, std::string_view patterns) {
  if (db.value<int>("SELECT 1 FROM pattern_sets WHERE hash = ? AND patterns != '[]'", scanner)) return;
  db.run("REPLACE INTO pattern_sets VALUES (?, ?)", scanner, patterns);
}

void save_unknown_pattern_set(Database& db, Hash scanner) {
  db.run("INSERT OR IGNORE INTO pattern_sets VALUES (?, '[]')", scanner);
}

std::string load_pattern_set(Database& db, Hash scanner) {
  return db.value<std::string>("SELECT patterns FROM pattern_sets WHERE hash = ?", scanner).value_or("[]");
}

std::vector<Hash> known_scanners(Database& db) {
  return db.column<Hash>("SELECT hash FROM pattern_sets WHERE patterns != '[]'");
}

}  // namespace redcause
