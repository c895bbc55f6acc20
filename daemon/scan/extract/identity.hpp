// A selected failure's identity. It is worked out from what a stored scan keeps, so it needs no log.
#pragma once

#include <string_view>

#include "model/failure.hpp"

namespace redcause {

/// The stream, suite and file that tell a failure from its namesakes, where its subject does not. 0 for none.
Hash place_of(const Failure& failure);

/// The `details` of a report's diffs, assertions and causes, or 0 if it has none. Their order makes no difference.
Hash details_in(std::string_view report);

/// Adds the failure's place to its signature, and sets its details from its message and `report`.
/// It leaves alone a failure that has details.
void identify(Failure& failure, std::string_view report);

/// For one failure that stands for two with its signature.
Hash both_details(Hash details, Hash other);

}  // namespace redcause
