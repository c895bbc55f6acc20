#pragma once

#include <boost/json/array.hpp>

#include "base/hash.hpp"
#include "base/time.hpp"
#include "store/database.hpp"

namespace redcause {

/// The flaky failures of the `span` before each repository's latest failure, those that cost most runs, or time, first.
/// An empty `repo` stands for all.
boost::json::array flakes_json(Database& db, const std::string& repo, Time span, std::size_t limit, bool by_time);

/// An occurrence's label, or "recovered" for a test that passed on a rerun inside its run.
inline std::string_view result_named(std::string_view label) {
  return label.empty() ? "recovered" : label;
}

/// How often a failure was seen on each day of the `span` up to `until`, by verdict. Days with none are left out.
boost::json::array days_json(Database& db, Hash identity, Time until, Time span);

}  // namespace redcause
