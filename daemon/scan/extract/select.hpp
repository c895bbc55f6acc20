// Picks a run's failures from its scan. `scan` and judging both come here.
#pragma once

#include <functional>
#include <vector>

#include "model/scan.hpp"
#include "scan/extract/trace.hpp"

namespace redcause {

/// What is known of the job from outside its log.
enum class Ended : std::uint8_t { unknown, failed, timed_out };

/// Whether the job's green runs print this signature or line too. May be empty.
using IsNoise = std::function<bool(Hash)>;

/// Whether the log stops in the middle of this step, as when a script's `exit` takes the CI's own shell with it.
bool breaks_off(const Scan& scan, int step, LineNumber last);

/// The distinct failures, step by step. A job known to have failed gets at least one.
std::vector<Failure> find_failures(const Scan& scan, Ended ended, const IsNoise& is_noise = {},
                                   const Trace& trace = {});

/// The same failures, the best explanation first. `seen_in_green` may know of more lines than `is_noise` drops.
std::vector<Failure> select_failures(const Scan& scan, Ended ended, const IsNoise& is_noise = {},
                                     const IsNoise& seen_in_green = {});

}  // namespace redcause
