#include "store/fleet/running.hpp"

namespace redcause {

void note_running(Database& db, const RunningRun& run, Time heard_at) {
  db.run("REPLACE INTO fleet_running VALUES (?, ?, ?, ?)", run.repo, run.id, run.source, heard_at);
}

void note_heartbeat(Database& db, const RunningRun& run, Time heard_at) {
  db.run("UPDATE fleet_running SET heard_at = ? WHERE repo = ? AND id = ? AND source <= ?", heard_at, run.repo, run.id,
         run.source);
}

void forget_running(Database& db, const RunningRun& run) {
  db.run("DELETE FROM fleet_running WHERE repo = ? AND id = ? AND source <= ?", run.repo, run.id, run.source);
}

std::vector<RunningRun> running_heard_before(Database& db, Time time) {
  std::vector<RunningRun> runs;
  auto rows = db.query("SELECT repo, id, source FROM fleet_running WHERE heard_at < ? ORDER BY repo, source", time);
  for (RunningRun run; rows.next(run.repo, run.id, run.source);) runs.push_back(run);
  return runs;
}

}  // namespace redcause
