#pragma once

#include "api/doctor.hpp"
#include "fleet/status.hpp"

namespace redcause {

void examine_fleet(const FleetStatus& status, std::vector<Finding>& found);

}  // namespace redcause
