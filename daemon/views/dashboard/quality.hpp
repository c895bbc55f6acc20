#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>

#include "base/time.hpp"
#include "model/verdict.hpp"
#include "store/database.hpp"

namespace redcause {

/// The breakages of trunk that may have begun with this commit.
boost::json::array windows_suspecting(Database& db, Position position);

/// How the verdicts of the `days` up to the repository's latest fared: by day, by revision, and where they were wrong.
boost::json::object quality_json(Database& db, const std::string& repo, std::int64_t days);

}  // namespace redcause
