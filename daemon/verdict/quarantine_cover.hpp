// Which failures of a quarantined test count as proven flakes. docs/flakes.md gives the reason for each limit.
#pragma once

#include <optional>

#include "verdict/failure_context.hpp"

namespace redcause {

/// The decision that replaces `weighed` if quarantine covers the failure. Otherwise nothing, and the reason may be
/// added to `weighed`'s explanation.
std::optional<Decision> by_quarantine(FailureContext& failure, const Scan& scan, Decision& weighed);

/// For a failure that quarantine would cover, had its run got as far as a green one.
void explain_stopping_early(Decision& weighed);

}  // namespace redcause
