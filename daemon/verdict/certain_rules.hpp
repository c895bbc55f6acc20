// The few cases that need no weighing. Each holds with no history but the runs that it names.
#pragma once

#include <optional>

#include "verdict/failure_context.hpp"

namespace redcause {

std::optional<Decision> by_certain_rules(FailureContext& failure);

}  // namespace redcause
