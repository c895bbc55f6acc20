// Opens a store, and first redacts it again if an earlier release wrote it.
#pragma once

#include "service/engine/config.hpp"
#include "store/open.hpp"

namespace redcause {

std::unique_ptr<Database> open_upgraded(const Config& config, const WriteLock& lock);
/// Takes the right to write only if there is something to upgrade.
std::unique_ptr<Database> open_upgraded_for_reading(const Config& config);

}  // namespace redcause
