// Judgements that are kept from readers, so that a change made in many transactions shows in one.
#pragma once

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

bool any_held(Database& db);
/// Whether a reclassify has yet to show its verdicts, or to announce them.
bool is_mid_switch(Database& db);
/// From now on the run's occurrences and trunk failures are written to copies, and its verdict to `held_verdicts`.
void hold(Database& db, RunKey run);
/// Shows what is held for these runs. Their fingerprints stay, so that the next judging announces the verdicts.
void release(Database& db, RunKey first, RunKey last);
/// Also revises their PRs, and lists in `unannounced` the runs to judge again.
void release_all(Database& db);

}  // namespace redcause
