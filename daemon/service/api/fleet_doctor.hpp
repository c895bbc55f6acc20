#pragma once

#include "service/api/doctor.hpp"
#include "service/fleet/status.hpp"

namespace redcause {

void examine_fleet(const FleetStatus& status, std::vector<Finding>& found);

}  // namespace redcause
