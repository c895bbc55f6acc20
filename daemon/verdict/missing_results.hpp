// Keeps a gate shut while results that could block it may be missing from the store.
#pragma once

#include "verdict/gate.hpp"

namespace redcause {

/// Each of these jobs must run again. `because` follows the job's name.
void await_reruns(Gate& gate, const std::vector<std::string>& jobs, std::string_view because);

/// A gate that would pass is pending instead, and `why` is its summary.
void await_missing_results(Gate& gate, const std::string& why);

/// Whether a head came after a time, so that no result from before then can be one of its own.
bool is_head_newer_than(Time time, const std::optional<Change>& change, std::span<const GateJob> jobs, Time present);

}  // namespace redcause
