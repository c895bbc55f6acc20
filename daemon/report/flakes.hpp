#pragma once

#include <boost/json/array.hpp>

#include "model/time.hpp"
#include "store/database.hpp"

namespace redcause {

/// The flaky failures of the `span` before each repository's latest failure, those that cost most runs first.
/// An empty `repo` stands for all.
boost::json::array flakes_json(Database& db, const std::string& repo, Time span, std::size_t limit);

}  // namespace redcause
