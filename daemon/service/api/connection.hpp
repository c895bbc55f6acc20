#pragma once

#include "base/file.hpp"
#include "service/api/http.hpp"

namespace redcause {

/// Sends one request on a connected socket, and reads the answer. Throws if the connection breaks.
Response exchange(const Descriptor& socket, const Request& request);

}  // namespace redcause
