#pragma once

#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

/// `repo` may be empty if only one repository has the id. Throws NotFound or InputError.
StoredRun named_run(Database& db, const std::string& repo, const std::string& id);

/// The run with its verdict, if it has one, and in `runs` the facts of all that the verdict rests on.
boost::json::object explanation_json(Database& db, const StoredRun& stored);

}  // namespace redcause
