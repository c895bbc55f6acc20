#pragma once

#include "model/scan.hpp"
#include "verdict/accounting/noise.hpp"
#include "verdict/accounting/witness_logs.hpp"

namespace redcause {

/// The scan's alarming lines that nothing explains, as a few failures.
std::vector<Failure> leftovers_of(const Scan& scan, std::span<const JudgedFailure> failures,
                                  const WitnessLogs& witnesses, Noise& noise);

/// Why the log's own counts show a failure to be missing, as a clause; or nothing.
std::string check_totals(const Scan& scan, std::span<const JudgedFailure> failures, const WitnessLogs& witnesses,
                         Noise& noise);

}  // namespace redcause
