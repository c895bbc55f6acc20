#include "service/fleet/status.hpp"

#include "service/engine/scanner_hash.hpp"

namespace redcause {

FleetStatus fleet_status(Database& db, const Service& service, const Membership& membership) {
  FleetStatus status{.role = service.config()->fleet.role};
  if (status.role == FleetRole::none) return status;
  status.link = membership.link();
  for (const auto& name : db.column<std::string>("SELECT name FROM live_logs WHERE log != 0 LIMIT 5")) {
    status.growing_logs.push_back(printable(name));
  }
  for (const auto channel : channels) {
    status.outbox.at(static_cast<std::size_t>(channel)) = waiting_in_outbox(db, channel);
    status.streams.at(static_cast<std::size_t>(channel)) = load_progress(db, channel);
  }
  status.set_aside = db.column<std::string>("SELECT message FROM set_aside ORDER BY id DESC");

  constexpr std::size_t max_named = 1000;
  const auto patterns = service.patterns();
  auto rows = db.query("SELECT host, repo, sent_at, label FROM fleet_hosts WHERE sent_at > ? ORDER BY sent_at DESC",
                       now() - host_memory);
  LaggingHost host;
  for (Hash scanner = 0; status.lagging.size() < max_named && rows.next(host.host, host.repo, host.sent_at, scanner);) {
    if (scanner != scanner_hash(patterns->for_repo(host.repo)->hash())) status.lagging.push_back(host);
  }
  return status;
}

}  // namespace redcause
