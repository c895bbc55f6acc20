#pragma once

#include <vector>

#include "model/failure.hpp"

namespace redcause {

/// Makes one failure of those that report, in different files, that the same header, module or name is missing.
/// The failures have been identified, and keep their order.
void join_shared_causes(std::vector<Failure>& failures);

}  // namespace redcause
