// The room that the store's file takes.
#pragma once

#include "store/database.hpp"

namespace redcause {

/// What the store's rows take, without its free pages.
std::int64_t used_bytes(Database& db);
bool has_free_pages(Database& db);
/// Gives some free pages back to the file system, and says whether there were any.
bool release_free_pages(Database& db);
/// Writes on this connection that would make the file larger than this fail, as on a full disk.
void limit_file_size(Database& db, std::int64_t bytes);

}  // namespace redcause
