// Each repository's CODEOWNERS, and the paths that trunk's commits have touched, which tell where a failure's file is.
#pragma once

#include "base/hash.hpp"
#include "model/event.hpp"
#include "store/database.hpp"

namespace redcause {

/// False if it changes nothing: it is a job's, or older than the stored one, or the same.
bool save_owners_file(Database& db, OwnersFile file);
std::optional<OwnersFile> load_owners_file(Database& db, std::string_view repo);
/// Changes when the file would be read differently. Nothing if there is no file.
std::optional<Hash> owners_version(Database& db, std::string_view repo);

void save_trunk_paths(Database& db, const Commit& commit);
bool is_trunk_path(Database& db, std::string_view repo, std::string_view path);
/// Up to `most` paths of files called `name`. A name that ends in a dot may have any extension.
std::vector<std::string> trunk_paths_named(Database& db, std::string_view repo, std::string_view name, int most);

}  // namespace redcause
