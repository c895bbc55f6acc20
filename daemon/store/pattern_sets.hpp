// The patterns behind each scanner hash, so that reclassifying can tell what has changed since.
#pragma once

#include "base/hash.hpp"
#include "store/database.hpp"

namespace redcause {

/// `patterns` is a JSON list.
void save_pattern_set(Database& db, Hash scanner, std::string_view patterns);
/// For a scan that was made elsewhere.
void save_unknown_pattern_set(Database& db, Hash scanner);
/// The empty list if they are not known.
std::string load_pattern_set(Database& db, Hash scanner);
/// The scanner hashes whose patterns are known.
std::vector<Hash> known_scanners(Database& db);

}  // namespace redcause
