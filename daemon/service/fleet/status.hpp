#pragma once

#include "service/fleet/incoming.hpp"
#include "service/fleet/membership.hpp"
#include "service/fleet/outgoing.hpp"

namespace redcause {

struct LaggingHost {
  std::string host;
  std::string repo;
  Time sent_at = 0;
};

/// How a member of a fleet stands. The arrays are by channel.
struct FleetStatus {
  FleetRole role = FleetRole::none;
  Membership::LinkState link;
  std::vector<std::string> growing_logs;  ///< The names of some.
  std::array<Waiting, channels.size()> outbox;
  std::array<Progress, channels.size()> streams;
  std::vector<std::string> set_aside;  ///< As JSON, the latest first.
  std::vector<LaggingHost> lagging;    ///< Their patterns or release are not this hub's. The latest first.
};

FleetStatus fleet_status(Database& db, const Service& service, const Membership& membership);

}  // namespace redcause
