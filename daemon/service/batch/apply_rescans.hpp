// The second half of a reclassify: the new scans take the place of the old, and runs are judged again.
#pragma once

#include <stop_token>

#include "service/batch/comparison.hpp"
#include "service/engine/writer.hpp"

namespace redcause {

struct Slicing {
  /// How long one transaction works. Live events have their turn between them.
  std::chrono::milliseconds length{5};
  /// Asked before each transaction. What is left stays in the store for the next time.
  std::function<bool()> should_stop = [] { return false; };
};

/// `is_reclassifying` holds from the first change to the last. `reader` must not be in a transaction.
/// Returns nothing if it was stopped.
std::optional<Comparison::Result> apply_rescans(Writer& writer, Database& reader, const Slicing& slicing);

}  // namespace redcause
