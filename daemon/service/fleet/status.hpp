#pragma once

#include "service/fleet/completeness.hpp"
#include "store/fleet/outbox.hpp"

namespace redcause {

/// How a member of a fleet stands. The arrays are by channel.
struct FleetStatus {
  FleetRole role = FleetRole::none;
  Membership::LinkState link;
  std::string outdated;                   ///< Why a hub may lack the latest facts.
  std::vector<MissingFacts> missing;      ///< The latest first.
  std::vector<std::string> growing_logs;  ///< The names of some.
  std::array<Unsent, channels.size()> outbox;
  std::array<StreamProgress, channels.size()> streams;
  std::vector<std::string> set_aside;  ///< As JSON, the latest first.
  std::vector<HostScan> lagging;       ///< Their patterns or release are not this hub's. The latest first.
};

/// What the store alone can tell.
FleetStatus fleet_status(Database& db, const Config& config);
FleetStatus fleet_status(Database& db, const Service& service, const Membership& membership);

}  // namespace redcause
