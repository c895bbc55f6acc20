#pragma once

#include <functional>

#include "store/database.hpp"

namespace redcause {

struct Exported {
  std::int64_t events = 0;
  std::int64_t logs = 0;
};

/// Writes one consistent state of the store, or of one repository, as `events.jsonl` and `logs/` in a new or empty
/// folder. `events.jsonl` appears last, so a folder that has it is complete. Throws InputError.
Exported export_store(Database& db, const std::filesystem::path& folder, const std::string& repo,
                      const std::function<void(std::int64_t done, std::int64_t total)>& on_progress);

}  // namespace redcause
