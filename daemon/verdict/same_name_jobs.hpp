// Two different jobs may have the same name. Neither's result replaces the other's, as a retry's would.
#pragma once

#include "verdict/history.hpp"

namespace redcause {

/// Whether two runs of one name may be two jobs. With the same attempt number, only a start after the other's end
/// shows a rerun.
bool may_be_different_jobs(const RunFacts& one, const RunFacts& other);

/// Whether `passed` seems to be another job than `failed`, though it has the same name and attempt number.
bool did_other_work(History& history, const RunFacts& failed, const Failure& failure, const RunFacts& passed);

/// Whether the gate must still ask about `other`, though `latest` has the same name, attempt number and base.
bool counts_beside(const RunFacts& latest, const RunFacts& other, const std::optional<Verdict>& others_verdict);

/// Whether an earlier attempt was blamed for a failure that `latest`, which is excused, may not have got as far as.
bool is_still_blamed(const Verdict& earlier, const Verdict& latest);

}  // namespace redcause
