// The records of flakes, as judging writes and reads them.
#pragma once

#include <memory>

#include "store/stored_history.hpp"
#include "verdict/flake_history.hpp"
#include "verdict/stored_run.hpp"

namespace redcause {

/// It notes every read in `watches`. All that it is given must outlive it.
std::shared_ptr<FlakeHistory> stored_flake_history(Database& db, const std::string& repo, RunKey run,
                                                   const std::vector<Ruling>& rulings, std::vector<Watch>& watches);

/// Replaces the run's, and tells the backlog what that changes. `after` is sorted by flake.
void save_flake_failures(Database& db, Backlog& backlog, const StoredRun& run,
                         const std::vector<FlakeObservation>& after);

/// Tells the backlog that this ruling has come or gone.
void touch_quarantine(Database& db, Backlog& backlog, const Ruling& ruling);

}  // namespace redcause
