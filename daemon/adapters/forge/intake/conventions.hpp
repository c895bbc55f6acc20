// What forges, merge bots and stacking tools write into messages, descriptions and logs. 0 or empty is "nothing".
#pragma once

#include "adapters/forge/hosts/forge.hpp"

namespace redcause::bot {

/// The PR that a commit's message says it lands. A PR of another repository does not count.
std::int64_t landed_pull(std::string_view message, const std::string& repo);
std::string reverted_commit(std::string_view message);
std::int64_t reverted_pull(std::string_view message, const std::string& repo);

/// The PR that this one lands again.
std::int64_t relanded_pull(const Pull& pull);
/// The PR below this one in the list that ghstack, or a tool like it, keeps in the description.
std::int64_t listed_parent(const Pull& pull);

/// Equal for diffs that make the same change, wherever in the files it falls.
std::string patch_id_of(const std::vector<FileChange>& diff);
Files paths_of(const Diff& diff);

/// What a job's checkout merged `head` with, or `head` if it took that alone.
std::string built_on(std::string_view log, const std::string& head);

}  // namespace redcause::bot
