// The gaps that pruning leaves in history. Some excuses rest on a run being absent, such as there being no pass at the
// base, so pruning that run could create a false excuse.
#pragma once

#include <optional>

#include "model/verdict.hpp"

namespace redcause {

/// How a run stood when history that its verdict had read was pruned. The values are stored.
enum class Sealed : std::uint8_t { excused, not_excused, reverted };

Sealed seal_of(const Verdict& verdict);

/// What pruning has taken from behind one run's verdict.
struct Gaps {
  std::optional<Sealed> sealed;  ///< Set once a fact that its verdict had read is pruned.
  bool base_is_pruned = false;   ///< Runs at its base, or later ones, are gone.
};

/// Turns a decision into `unknown` if it may be due only to the pruned history, whether it excuses or blames.
void allow_for_gaps(const Gaps& gaps, Verdict& verdict);

}  // namespace redcause
