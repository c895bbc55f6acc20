// The times that reports cover. They count back from the latest data, so that an old history can be read too, but one
// run with a wrong date must not move them.
#pragma once

#include "base/time.hpp"
#include "store/database.hpp"

namespace redcause {

/// A run that is dated later has a wrong date, and reports leave it out.
inline Time latest_plausible_time() {
  return now() + day;
}

/// What a repository's reports count back from: the time of its latest confirmed failure.
Time end_of_reports(Database& db, std::string_view repo);

}  // namespace redcause
