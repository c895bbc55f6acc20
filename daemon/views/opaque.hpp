#pragma once

#include <boost/json/array.hpp>

#include "base/time.hpp"
#include "store/database.hpp"

namespace redcause {

/// The failures that no pattern explains, those with the most runs first, within `span` of the latest failure.
/// An empty `repo` stands for all.
boost::json::array opaque_json(Database& db, const std::string& repo, Time span, std::size_t limit);

}  // namespace redcause
