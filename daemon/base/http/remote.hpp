#pragma once

#include <chrono>

#include "base/http/message.hpp"

namespace redcause {

/// Sends one request to the daemon at a socket's path, or at an http or https URL. For a URL, the token is that of
/// REDCAUSE_TOKEN or REDCAUSE_TOKEN_FILE. A `patience` of zero never ends.
/// Throws InputError for a bad address or token, and another exception if no answer comes.
Response call_remote(const std::string& address, HttpRequest request, std::chrono::seconds patience = {});

}  // namespace redcause
