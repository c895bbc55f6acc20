// Runs in brief, for pages that show many.
#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

/// `run`, `job`, `attempt` and `result`: the verdict if there is one, else the conclusion, else "running".
boost::json::object result_json(Database& db, RunKey run);

/// The run's own facts with its `result`, how many `failures` it has, and as `failure` the one that best fits `text`,
/// or else the first that has the run's verdict.
boost::json::object summary_json(Database& db, RunKey run, std::string_view text = {});

}  // namespace redcause
