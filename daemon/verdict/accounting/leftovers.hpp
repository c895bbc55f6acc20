#pragma once

#include "model/scan.hpp"
#include "verdict/accounting/noise.hpp"
#include "verdict/accounting/witness_logs.hpp"

namespace redcause {

/// The scan's alarming lines that nothing explains, as a few failures.
std::vector<Failure> leftovers_of(const Scan& scan, std::span<const JudgedFailure> failures,
                                  const WitnessLogs& witnesses, Noise& noise);

/// If the log's totals count more failures than were found, says so in a clause. Otherwise it is empty.
std::string check_totals(const Scan& scan, std::span<const JudgedFailure> failures, const WitnessLogs& witnesses,
                         Noise& noise);

}  // namespace redcause
