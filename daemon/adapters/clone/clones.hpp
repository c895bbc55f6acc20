#pragma once

#include <thread>

#include "service/engine/service.hpp"

namespace redcause {

/// Reads trunk's commits, and PRs' bases and changes, from each repository's `clone`, until the thread is stopped.
std::jthread follow_clones(Service& service);

}  // namespace redcause
