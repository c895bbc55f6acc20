// A selected failure's identity. It is worked out from what a stored scan keeps, so it needs no log.
#pragma once

#include <span>
#include <string_view>

#include "model/failure.hpp"

namespace redcause {

/// The stream, suite and file that tell a failure from its namesakes, where its subject does not. 0 for none.
Hash place_of(const Failure& failure);

/// The `details` of a report's diffs, assertions and causes, or 0 if it has none. Their order makes no difference.
Hash details_in(std::string_view report);

/// Of the rows that continue the message in the first line, and of those below a heading such as "got:". 0 for none.
Hash rows_in(std::span<const std::string_view> lines);

/// Of all these lines but stack frames, quoted source and the like. 0 for none.
Hash loose_rows_in(std::span<const std::string_view> lines);

/// Adds the failure's place to its signature, and sets its details from its message and `report`.
/// It leaves alone a failure that has details.
void identify(Failure& failure, std::string_view report);

/// Whether the log leaves out some of a failure's details, so that equal ones may stand for two different failures.
/// That is so if a test gives no reason, or the reason is cut short or redacted. Their lowest bit tells.
constexpr bool are_partial(Hash details) {
  return (details & 1) != 0;
}

constexpr Hash marked_as_partial(Hash details, bool partial) {
  return (details & ~Hash{1}) | (partial ? 1 : 0);
}

/// For one failure that stands for two with its signature.
Hash both_details(Hash details, Hash other);

}  // namespace redcause
