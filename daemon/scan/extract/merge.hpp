#pragma once

#include <vector>

#include "model/scan.hpp"
#include "scan/extract/trace.hpp"

namespace redcause {

/// Leaves one candidate for each failure. A runner names a failing test up to three times: as it runs, in detail and
/// in a summary. The one with the highest priority stands for all, under the fullest name.
std::vector<Candidate> merge_mentions(std::vector<Candidate> candidates, const Trace& trace = {});

}  // namespace redcause
