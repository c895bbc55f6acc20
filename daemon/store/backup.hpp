#pragma once

#include <filesystem>

namespace redcause {

/// Writes one consistent state of a store, which may be in use, to a file that only its owner can read. The file has
/// its name only once it is whole, checked and on disk. Throws InputError or StoreError.
void back_up(const std::filesystem::path& store, const std::filesystem::path& to, bool replace);

/// Puts a backup in the place of a store that is not in use. Returns where the store that was there has been moved to,
/// or an empty path.
std::filesystem::path restore(const std::filesystem::path& backup, const std::filesystem::path& store);

}  // namespace redcause
