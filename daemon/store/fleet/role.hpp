#pragma once

#include <cstdint>

#include "base/enums.hpp"

namespace redcause {

enum class FleetRole : std::uint8_t { none, host, hub };
BOOST_DESCRIBE_ENUM(FleetRole, none, host, hub)

}  // namespace redcause
