#pragma once

#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

/// When and where a failure was seen, and how often in the `span` before it was last. Throws NotFound.
boost::json::object failure_history_json(Database& db, Hash identity, Time span);

}  // namespace redcause
