#pragma once

#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

/// What a run's page shows beside its verdict: the verdict that it had at first, and for each failure its experiments
/// and its witness, which is a run without the change that has the failure too.
boost::json::object evidence_json(Database& db, const StoredRun& stored);

}  // namespace redcause
