#pragma once

#include <optional>

#include "verdict/failure_context.hpp"

namespace redcause {

std::optional<Decision> by_ruling(FailureContext& failure);
/// For the whole run.
std::optional<Decision> by_overruling(History& history, const Run& run);
/// Whether a failure says too little for a ruling to rest on.
bool is_generic(const Failure& failure);

}  // namespace redcause
