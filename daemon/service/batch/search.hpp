#pragma once

#include <boost/json/object.hpp>

#include "service/batch/run_walk.hpp"

namespace redcause {

/// Looks for a regex in the lines of the stored logs, and returns the answer of docs/history.md, which lists the latest
/// `limit` runs that have it. Throws InputError for a bad regex.
boost::json::object search_logs(Database& db, const std::string& regex, const RunWalk& walk, std::size_t limit);

}  // namespace redcause
