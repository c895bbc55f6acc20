// When a flake counts as fixed: a person marks it so, or its job passes for much longer than it used to between
// failures.
#pragma once

#include <span>

#include "verdict/flake_history.hpp"

namespace redcause {

struct FlakeFix {
  Time time = 0;                   ///< 0 if there is none.
  const Ruling* ruling = nullptr;  ///< Null if passes showed it.

  explicit operator bool() const { return time != 0; }
};

/// Fills in `passes_needed` and `fixed_before`, from the flake's failures since `earliest`.
void measure_against_earlier(History& history, Time earliest, FlakeFailure& failure);

/// When enough passes had followed this failure, if that was by `until`. Otherwise 0.
Time fixed_by_passes(History& history, const FlakeFailure& last, Time until);

/// The first fix that came after the flake's last failure as of `since`, and before `until`.
FlakeFix first_fix(History& history, Hash flake, Time since, Moment until);

/// When a person last marked the flake fixed, up to `until`. Otherwise 0.
Time last_marked_fixed(History& history, Hash flake, Time until);

/// Whether a person marked the flake fixed after this ruling, and by `until`. Passes never end a `flake` ruling.
bool is_ended_by_mark(History& history, const Ruling& ruling, Hash flake, Time until);

/// A flake's present spell: the time since it first failed, or since it came back.
struct FlakeSpell {
  const FlakeFailure* first = nullptr;  ///< Null if no failure is evidence.
  bool is_return = false;
  FlakeFix fix;  ///< That ended it.
};

/// `failures` are all of the flake's, the oldest first.
FlakeSpell latest_spell(History& history, Hash flake, std::span<const FlakeFailure> failures);

}  // namespace redcause
