// What is pruned, and in which order. docs/operating.md gives the rules.
#pragma once

#include "service/engine/service.hpp"

namespace redcause {

/// Each works in short transactions, gives the room back to the file system, and says in the journal what it pruned.
void prune_by_age(Service& service, Database& reader, const std::stop_token& stop);
/// Returns how many things it pruned.
std::int64_t prune_by_size(Service& service, Database& reader, const std::stop_token& stop);

}  // namespace redcause
