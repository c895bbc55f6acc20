// The servers that a traced run talked to, and that may hold the change although the run's own files do not.
#pragma once

#include <string>

#include "adapters/experiment/checkout.hpp"
#include "adapters/experiment/file_trace.hpp"

namespace redcause {

/// The name of one that was started in the checkout, or nothing.
std::string server_of_checkout(const Checkout& checkout, const FileTrace& trace);

/// "a database server" or "a container engine", if it used one that outlives it. Otherwise nothing.
std::string server_with_state(const FileTrace& trace);

}  // namespace redcause
