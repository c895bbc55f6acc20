// Whether a store's file is damaged. SQLite finds that out only when it reads a bad page.
#pragma once

#include <filesystem>
#include <string_view>

namespace redcause {

constexpr std::string_view how_to_restore =
    "Stop the daemon and run `redcause restore BACKUP`. With no backup, move the store away, and a new one is made.";

/// Called by a connection that has met a bad page. The process remembers it until it ends.
void note_damage(const std::filesystem::path& store);
bool is_damaged(const std::filesystem::path& store);

/// Reads every page to find damage, unless the store is too large to do that in a few seconds.
void look_for_damage(const std::filesystem::path& store);

}  // namespace redcause
