#include "service/fleet/heartbeats.hpp"

#include <map>

#include <fmt/core.h>

#include "base/journal.hpp"
#include "service/follow/silence.hpp"
#include "store/fleet/outbox.hpp"
#include "store/fleet/running.hpp"

namespace redcause {
namespace {

/// Never jumps while the process runs.
Time steady_now() {
  return steady_epoch + steady_seconds();
}

/// The report that the host would have made itself, had only its job died.
std::optional<Run> lost_report(Database& db, const RunningRun& running) {
  const auto key = find_run(db, running.repo, running.id);
  const auto stored = key ? load_run(db, *key) : std::nullopt;
  if (!stored || stored->run.ended()) return std::nullopt;
  const auto found = std::ranges::find(stored->reports, running.source, &Run::source);
  if (found == stored->reports.end()) return std::nullopt;
  auto report = *found;
  report.lost = true;
  report.log.reset();
  report.junit.reset();
  return report;
}

}  // namespace

void send_heartbeats(Writer& writer, Database& reader) {
  if (running_heard_before(reader, INT64_MAX).empty()) return;
  writer.write([](Engine& engine) {
    auto& db = engine.db();
    // Nothing else ends a run that was only ever reported as started.
    for (const auto& run : running_heard_before(db, now() - week)) forget_running(db, run);
    std::map<std::pair<std::string, Trust>, std::vector<std::string>> ids;
    for (const auto& run : running_heard_before(db, INT64_MAX)) ids[{run.repo, run.source}].push_back(run.id);
    for (auto& [sender, running] : ids) queue_heartbeat(db, sender.first, sender.second, std::move(running));
  });
}

bool promises_heartbeats(std::string_view event) {
  // A text search is safe, since inside a JSON string these quotes would be escaped.
  return has(event, fmt::format(R"("{}":true)", heartbeat_field));
}

void track_running(Database& db, const Run& run, bool has_heartbeat) {
  const RunningRun running{run.repo, run.id, run.source};
  if (run.ended()) forget_running(db, running);
  if (has_heartbeat) note_running(db, running, steady_now());
}

void take_heartbeat(Database& db, const Address& sender, const std::vector<std::string>& running) {
  for (const auto& id : running) note_heartbeat(db, {sender.repo, id, sender.right}, steady_now());
}

void lose_silent_runs(Writer& writer, Database& reader) {
  const auto limit = steady_now() - longest_host_silence.count();
  if (running_heard_before(reader, limit).empty()) return;
  std::int64_t lost = 0;
  writer.write([&](Engine& engine) {
    lost = 0;
    for (const auto& running : running_heard_before(engine.db(), limit)) {
      forget_running(engine.db(), running);
      auto report = lost_report(engine.db(), running);
      if (!report) continue;
      // Every hub makes the same report, so none sends it on.
      engine.add({.fact = std::move(*report), .from_fleet = true});
      ++lost;
    }
  });
  if (lost > 0) journal(fmt::format("lost {} whose host has fallen silent", counted(lost, "run")));
}

}  // namespace redcause
