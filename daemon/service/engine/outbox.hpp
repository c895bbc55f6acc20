// A fact that is new to a member of a fleet commits with its row in the outbox, so that none is stored and not sent.
#pragma once

#include "service/engine/prepare.hpp"

namespace redcause {

/// What the store's last daemon was, so that an `import` without one fills the outbox too.
FleetConfig load_fleet_config(Database& db);
void save_fleet_config(Database& db, const FleetConfig& fleet);

/// The most that this store's facts count as elsewhere: on a fleet's host, its link's right.
Trust trust_of_store(Database& db);
void save_link_right(Database& db, Trust right);

void queue_for_fleet(Database& db, const PreparedEvent& event, const FleetConfig& fleet);

}  // namespace redcause
