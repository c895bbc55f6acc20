// Runs in brief, for pages that show many.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

/// `run`, `job`, `attempt` and `result`: the verdict if there is one, else the conclusion, else "running".
boost::json::object result_json(Database& db, RunKey run);

/// The run's own facts with its `result`, how many `failures` it has, and the first as `failure`.
boost::json::object summary_json(Database& db, RunKey run);

/// The repository's failed runs, the latest first, after the run `after` if that is not 0.
std::vector<RunKey> recent_failures(Database& db, const std::string& repo, RunKey after, std::int64_t limit);

/// Those of the latest 5,000 failed runs with a failure whose subject, message or line holds the text, in any case.
std::vector<RunKey> failures_holding(Database& db, const std::string& repo, std::string_view text, std::int64_t limit);

/// Whether this failure of the run was judged flaky.
bool was_flake(Database& db, RunKey run, Hash identity);

}  // namespace redcause
