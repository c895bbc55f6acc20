#include "service/engine/outbox.hpp"

#include "base/codec.hpp"
#include "model/event_json.hpp"
#include "service/engine/kept_scans.hpp"
#include "store/fleet/outbox.hpp"
#include "store/fleet/running.hpp"
#include "store/open.hpp"
#include "store/parcels.hpp"

namespace redcause {
namespace {

/// Says whether this host will send heartbeats for the run.
bool track_own_run(Database& db, const Run& run) {
  const RunningRun running{run.repo, run.id, run.source};
  if (run.ended()) {
    forget_running(db, running);
  } else {
    note_running(db, running, now());
  }
  return !run.ended();
}

}  // namespace

FleetConfig load_fleet_config(Database& db) {
  return {static_cast<FleetRole>(read_meta(db, "fleet_role")), read_meta(db, "fleet_passing_logs") != 0};
}

void save_fleet_config(Database& db, const FleetConfig& fleet) {
  write_meta(db, "fleet_role", static_cast<std::int64_t>(fleet.role));
  write_meta(db, "fleet_passing_logs", fleet.passing_logs ? 1 : 0);
}

Trust trust_of_store(Database& db) {
  const bool is_host = load_fleet_config(db).role == FleetRole::host;
  return is_host ? static_cast<Trust>(read_meta(db, "fleet_right")) : Trust::operator_;
}

void save_link_right(Database& db, Trust right) {
  write_meta(db, "fleet_right", static_cast<std::int64_t>(right));
}

void queue_for_fleet(Database& db, const PreparedEvent& event, const FleetConfig& fleet) {
  auto line = event_json(event.fact);
  json::object scans;
  if (event.log) scans["log"] = kept_scan(*event.log);
  if (event.junit) scans["junit"] = kept_scan(*event.junit);
  if (!scans.empty()) line[kept_scans_field] = std::move(scans);

  OutboxRow row{.queued_at = now()};
  std::visit([&](const auto& fact) { std::tie(row.repo, row.source) = std::tie(fact.repo, fact.source); }, event.fact);
  if (const auto* run = std::get_if<Run>(&event.fact)) {
    const bool passed = run->conclusion == Conclusion::success;
    if (passed) row.kind = OutboxKind::passed_run;
    if (event.log && event.log->bytes > 0 && (!passed || fleet.passing_logs)) {
      row.run = run->id;
      row.content = event.log->content;
    }
    if (fleet.role == FleetRole::host && track_own_run(db, *run)) line[heartbeat_field] = true;
  }
  row.parcel = wrap_parcel(json::serialize(line));
  add_to_outbox(db, row);
}

}  // namespace redcause
