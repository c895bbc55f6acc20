#include "service/fleet/status.hpp"

#include "service/engine/scanner_hash.hpp"
#include "service/fleet/incoming.hpp"
#include "store/live_logs.hpp"

namespace redcause {

FleetStatus fleet_status(Database& db, const Config& config) {
  constexpr std::size_t max_logs_named = 5;
  FleetStatus status{.role = fleet_role(db, config)};
  if (status.role == FleetRole::none) return status;
  status.missing = load_missing_facts(db);
  for (const auto& growing : growing_logs(db)) {
    if (status.growing_logs.size() < max_logs_named) status.growing_logs.push_back(printable(growing.name));
  }
  for (const auto channel : channels) {
    status.outbox.at(static_cast<std::size_t>(channel)) = unsent_in_outbox(db, channel);
    status.streams.at(static_cast<std::size_t>(channel)) = load_progress(db, channel);
  }
  status.set_aside = load_set_aside(db);
  return status;
}

FleetStatus fleet_status(Database& db, const Service& service, const Membership& membership) {
  constexpr std::size_t max_hosts_named = 1000;
  auto status = fleet_status(db, *service.config());
  if (status.role == FleetRole::none) return status;
  status.link = membership.link();
  if (status.role == FleetRole::hub) status.outdated = membership.why_outdated();
  const auto patterns = service.patterns();
  for (auto& scan : host_scans_since(db, now() - host_memory)) {
    if (status.lagging.size() == max_hosts_named) break;
    if (scan.scanner != scanner_hash(patterns->for_repo(scan.repo)->hash())) status.lagging.push_back(std::move(scan));
  }
  return status;
}

}  // namespace redcause
