#pragma once

#include "service/engine/service.hpp"

namespace redcause {

/// The thread that keeps the store within its retention, and finds out when a full disk has room again.
std::jthread start_upkeep(Service& service);

}  // namespace redcause
