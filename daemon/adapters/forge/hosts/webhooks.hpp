// A webhook only says what to read. The facts come from the API, so its order, delay and repeats do no harm.
#pragma once

#include "adapters/forge/config.hpp"
#include "adapters/forge/state.hpp"
#include "base/http/message.hpp"

namespace redcause::bot {

struct Hint {
  std::string repo;
  Task task;
};

/// Nothing for an event of no interest. Throws Forbidden for a wrong signature, and InputError for a bad payload.
std::optional<Hint> read_webhook(const ForgeConfig& forge, const HttpRequest& request);

}  // namespace redcause::bot
