// Several senders may report one thing, in any order. Reports merge by a fixed rank, never by arrival.
#pragma once

#include <string>
#include <vector>

#include "model/event.hpp"

namespace redcause {

/// Keeps the reports ranked, best first. Returns false if this one adds nothing.
template <class Report>
bool add_report(std::vector<Report>& reports, Report report);

/// Each field comes from the best report that has it. A job's report fills no gap that could excuse a failure.
Commit merged(const std::vector<Commit>& reports);
Change merged(const std::vector<Change>& reports);
Run merged(const std::vector<Run>& reports);
Ruling merged(const std::vector<Ruling>& reports);

/// Whether the run is trusted while its log or JUnit reports are not. Any job can send those under any run's id, so
/// they say nothing of other runs. `run` is `merged(reports)`.
bool has_unconfirmed_output(const Run& run, const std::vector<Run>& reports);
/// Whether other runs' verdicts may rest on this one.
bool counts_in_history(const Run& run, const std::vector<Run>& reports);

}  // namespace redcause
