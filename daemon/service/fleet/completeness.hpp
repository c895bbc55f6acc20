// Whether a member of a fleet has all the results that a gate needs.
#pragma once

#include "service/fleet/membership.hpp"
#include "store/fleet/missing_facts.hpp"
#include "views/pull.hpp"

namespace redcause {

/// A command that reads a store directly may not have its daemon's configuration, so the store says what it is.
FleetRole fleet_role(Database& db, const Config& config);

/// "the stream dropped facts that this hub never saw, up to TIME"
std::string describe(const MissingFacts& missing);
/// Whether a gap is under a week old, and so counts against the hub's health. Few open PRs have an older head.
bool is_recent(const MissingFacts& missing);

/// Makes a gate pending in place of a pass if this store may lack results for the PR.
/// `membership` is null outside the daemon.
void allow_for_missing_results(Database& db, FleetRole role, Membership* membership, Pull& pull);

}  // namespace redcause
