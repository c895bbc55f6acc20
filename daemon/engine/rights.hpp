#pragma once

#include <sys/types.h>

#include "engine/config.hpp"
#include "model/event.hpp"

namespace redcause {

/// What a local user's word is worth: root and the daemon's own user are operators, `trusted_users` speak for the
/// forge, and everyone else is a job.
Source source_of_user(uid_t user, const Config& config);

}  // namespace redcause
