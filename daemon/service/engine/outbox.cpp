#include "service/engine/outbox.hpp"

#include "base/codec.hpp"
#include "model/event_json.hpp"
#include "service/engine/kept_scans.hpp"
#include "store/open.hpp"
#include "store/parcels.hpp"

namespace redcause {

FleetConfig load_fleet_config(Database& db) {
  return {static_cast<FleetRole>(read_meta(db, "fleet_role")), read_meta(db, "fleet_passing_logs") != 0};
}

void save_fleet_config(Database& db, const FleetConfig& fleet) {
  write_meta(db, "fleet_role", static_cast<std::int64_t>(fleet.role));
  write_meta(db, "fleet_passing_logs", fleet.passing_logs ? 1 : 0);
}

void queue_for_fleet(Database& db, const PreparedEvent& event, const FleetConfig& fleet) {
  auto line = event_json(event.fact);
  json::object scans;
  if (event.log) scans["log"] = kept_scan(*event.log);
  if (event.junit) scans["junit"] = kept_scan(*event.junit);
  if (!scans.empty()) line[kept_scans_field] = std::move(scans);

  const auto* run = std::get_if<Run>(&event.fact);
  const bool has_text = run != nullptr && event.log && (run->conclusion != Conclusion::success || fleet.passing_logs);
  std::visit(
      [&](const auto& fact) {
        db.run("INSERT INTO outbox VALUES (NULL, 0, ?, ?, ?, ?, ?, ?)", now(), fact.repo, fact.source,
               has_text ? run->id : "", has_text ? event.log->content : 0, Blob{wrap_parcel(json::serialize(line))});
      },
      event.fact);
}

}  // namespace redcause
