// A fleet's unfinished runs. A host keeps its own, to send heartbeats for them, and a hub keeps those of all hosts.
#pragma once

#include "base/time.hpp"
#include "model/trust.hpp"
#include "store/database.hpp"

namespace redcause {

struct RunningRun {
  std::string repo;
  std::string id;
  Trust source = Trust::job;
};

/// `heard_at` is when the run was last known to be alive.
void note_running(Database& db, const RunningRun& run, Time heard_at);
/// Both apply to the run's entries from `run.source` and from less trusted sources.
void note_heartbeat(Database& db, const RunningRun& run, Time heard_at);
void forget_running(Database& db, const RunningRun& run);

/// In the order of repository and source.
std::vector<RunningRun> running_heard_before(Database& db, Time time);

}  // namespace redcause
