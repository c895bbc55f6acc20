// What a run's own experiments say of its failures. docs/experiments.md explains each case.
#pragma once

#include "model/event.hpp"

namespace redcause {

/// Whether a word of the test's name is the name of a changed source file, as "tax" is in "adds tax".
/// Reruns alone seldom show that a change has made a test flaky, so experiments count this as close too.
bool names_a_changed_file(const Failure& failure, const Files& changed);

/// Whether the change may have moved the line at which the failure is reported.
bool may_have_moved(const Failure& failure, const Files& changed);

/// Nothing if the failure was not tried. `close` says that the change touches the failing code.
std::optional<Decision> by_experiment(const Experiments& experiments, const Failure& failure, bool close);

}  // namespace redcause
