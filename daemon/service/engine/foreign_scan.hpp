#pragma once

#include "model/scan.hpp"
#include "model/timing.hpp"

namespace redcause {

/// Judging relies on what our scanner guarantees, and a scan from a file or another host may come from anything.
/// These make its text printable, and throw InputError for numbers and sizes that no scan has.
void vet(Scan& scan);
void vet(Timing& timing);

}  // namespace redcause
