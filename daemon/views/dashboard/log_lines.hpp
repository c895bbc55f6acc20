// A stored or growing log, a few lines at a time.
#pragma once

#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

/// Up to `limit` lines from line `from`, or the last ones if that is 0. Throws NotFound if the run has no log.
boost::json::object lines_json(Database& db, const StoredRun& stored, LineNumber from, std::int64_t limit);

/// The first lines from `from` on that hold the text, whatever its letter case.
std::vector<LineNumber> find_lines(Database& db, const StoredRun& stored, std::string_view text, LineNumber from,
                                   std::size_t most);

}  // namespace redcause
