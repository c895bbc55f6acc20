#pragma once

#include <functional>

#include "service/engine/config.hpp"

namespace redcause {

/// Runs the daemon until SIGTERM or SIGINT. `configure` is called at the start and on each SIGHUP.
void serve(const std::function<Config()>& configure);

}  // namespace redcause
