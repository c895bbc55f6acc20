#pragma once

#include <span>

#include "scan/match/matcher.hpp"
#include "scan/timing/ledger.hpp"

namespace redcause {

/// The durations in one run's JUnit reports, with secrets in their names redacted. Broken XML gives what it can.
Timing time_junit(Matcher& matcher, std::span<const std::string> reports, Detail detail);

}  // namespace redcause
