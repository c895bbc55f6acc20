#pragma once

#include "verdict/failure_context.hpp"

namespace redcause {

/// Given where trunk has the failure, if that is known, says whether to rebase or to wait.
/// A rebase is advised only onto a commit where the whole job passes.
void advise_on_breakage(FailureContext& failure, Position broken_at, Hash family, Decision& decision);

}  // namespace redcause
