// What a run's own experiments say of its failures. docs/experiments.md explains each case.
#pragma once

#include "model/event.hpp"

namespace redcause {

/// Nothing if the failure was not tried. `close` says that the change touches the failing code.
std::optional<Decision> by_experiment(const Experiments& experiments, const Failure& failure, bool close);

}  // namespace redcause
