// The few cases that are decided without weighing. Each rests only on the runs that it cites as evidence.
#pragma once

#include <optional>

#include "verdict/failure_context.hpp"

namespace redcause {

std::optional<Decision> by_certain_rules(FailureContext& failure);

}  // namespace redcause
