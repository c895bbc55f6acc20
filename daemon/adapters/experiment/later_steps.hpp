// A command of several steps stops at the first that fails. With no green log to compare, its text must tell whether
// another was still to come.
#pragma once

#include <span>

#include "adapters/experiment/process.hpp"
#include "model/failure.hpp"

namespace redcause {

/// The steps of `make`, a script or a package's script, as far as one's failure stops the next. Those that only
/// build or prepare are left out.
std::vector<std::string> steps_of(const Invocation& command);

/// Whether the last of several steps is not known to be the one that failed.
bool may_have_later_steps(const std::vector<std::string>& steps, std::span<const Failure> failures,
                          std::string_view log);

}  // namespace redcause
