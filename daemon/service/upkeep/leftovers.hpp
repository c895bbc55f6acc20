#pragma once

#include "service/engine/service.hpp"

namespace redcause {

/// Hash lists, pattern sets, logs that no run has, and growing logs that are no longer followed.
/// Of logs it takes only those up to `last_log`.
void prune_leftovers(Service& service, Database& reader, LogId last_log, const std::stop_token& stop);

}  // namespace redcause
