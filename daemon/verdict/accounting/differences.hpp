// Differences between a log and its witness's that are not failures themselves, but may point to one.
#pragma once

#include "model/scan.hpp"
#include "verdict/accounting/noise.hpp"
#include "verdict/accounting/witness_logs.hpp"

namespace redcause {

/// A failure need not sound alarming. Of each failed step's end, this keeps the lines that may be such a failure: those
/// with a milder word, such as "missing", and the very last, since a step's last command decides its result.
void keep_only_suspect_lines(Scan& scan);

/// The first such difference, as a sentence; or nothing.
std::string difference_from_witnesses(const Scan& scan, std::span<const JudgedFailure> failures,
                                      const WitnessLogs& witnesses, Noise& noise);

}  // namespace redcause
