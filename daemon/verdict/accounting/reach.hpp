#pragma once

#include "model/scan.hpp"
#include "verdict/accounting/witness_logs.hpp"

namespace redcause {

/// What the run's failures kept from running, as a sentence; or nothing.
std::string what_did_not_run(History& history, const TestedChange& tested, const Scan& scan,
                             std::span<const JudgedFailure> failures, const WitnessLogs& witnesses);

}  // namespace redcause
