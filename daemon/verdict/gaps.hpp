// The gaps that pruning leaves in history. Some excuses rest on what is absent, such as a pass at the base, so a gap
// could make one.
#pragma once

#include <optional>

#include "model/verdict.hpp"

namespace redcause {

/// What a run was when history behind its verdict was pruned. The values are stored.
enum class Sealed : std::uint8_t { excused, not_excused, reverted };

Sealed seal_of(const Verdict& verdict);

/// What pruning has taken from behind one run's verdict.
struct Gaps {
  std::optional<Sealed> sealed;  ///< Set once a fact that its verdict had read is pruned.
  bool base_is_pruned = false;   ///< Runs at its base, or later ones, are gone.
};

/// Makes `unknown` of each excuse, and each blame, that a gap may have made.
void allow_for_gaps(const Gaps& gaps, Verdict& verdict);

}  // namespace redcause
