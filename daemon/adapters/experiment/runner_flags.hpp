// Changes to the user's command that make its test runner rerun less, or say more.
#pragma once

#include <optional>
#include <span>

#include "adapters/experiment/process.hpp"
#include "model/failure.hpp"

namespace redcause {

/// The command for just these failed tests, if there is a way to say so.
std::optional<Invocation> narrowed(Invocation invocation, std::span<const Failure> failures);

/// For the first run too. Otherwise Cargo stops after one failed test program, and CTest gives no details to compare.
Invocation running_all_tests(Invocation invocation);

/// Keeps runners from replaying an earlier pass.
Invocation without_test_caches(Invocation invocation);

/// Makes the runners of these failures name the tests that pass. It leaves their messages as they are.
Invocation naming_passes(Invocation invocation, std::span<const Failure> failures);

}  // namespace redcause
