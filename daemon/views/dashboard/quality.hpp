#pragma once

#include <boost/json/object.hpp>

#include "base/time.hpp"
#include "store/database.hpp"

namespace redcause {

/// How the verdicts of the `days` up to the repository's latest fared: by day, by revision, and where they were wrong.
boost::json::object quality_json(Database& db, const std::string& repo, std::int64_t days);

}  // namespace redcause
