#pragma once

#include <optional>
#include <span>

#include "model/timing.hpp"

namespace redcause {

/// Requires a value.
Millis median_of(std::vector<Millis> values);

/// What several runs of a job usually take: each span's median, or with `worst` its maximum, where it appears.
Timing usual_timing(std::span<const Timing> runs, bool worst = false);

struct Slowdown {
  Span span;
  std::optional<Millis> was;  ///< Nothing if it is new, or was below the baseline's floor.

  [[nodiscard]] Millis added() const { return span.each() - was.value_or(0); }
};

/// The spans that take longer than in the baseline by at least a second and at least 20%, the most time added first.
std::vector<Slowdown> slowdowns(const Timing& timing, const Timing& baseline);

/// How much longer the typical test takes than in the baseline, as on a slower machine. At least 1.
double general_slowness(const Timing& timing, const Timing& baseline);

}  // namespace redcause
