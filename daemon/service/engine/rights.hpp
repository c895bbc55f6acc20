#pragma once

#include <sys/types.h>

#include "service/engine/config.hpp"
#include "service/engine/prepare.hpp"

namespace redcause {

/// Whether the list has the user's name or number, or "@" and the name of one of their groups.
bool is_among(uid_t user, const std::vector<std::string>& names);

/// What a local user's word is worth: root and the daemon's own user are operators, `trusted_users` speak for the
/// forge, and everyone else is a job.
Trust trust_of_user(uid_t user, const Config& config);

/// Whether the run that a report is of has a conclusion already.
bool is_finished(Database& db, const Run& report);
/// For a job's report: throws Forbidden if its run is finished.
void refuse_finished_run(Database& db, const Run& report);
/// For a job's event: throws Forbidden if it would change the result or the log of a finished run.
void refuse_rewriting(Database& db, const PreparedEvent& event);

}  // namespace redcause
