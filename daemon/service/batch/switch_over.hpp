#pragma once

#include <boost/json/object.hpp>

#include "service/batch/staging.hpp"
#include "service/engine/service.hpp"

namespace redcause {

/// Gives a log its new scanner hash, and its new scan if there is one. Returns false if the log is no longer the one
/// that was read.
bool store_scan(Database& db, StagedScan staged);

struct Switch {
  /// Once live work has waited this long, the one transaction is rolled back, and the switch takes the slower way.
  std::chrono::milliseconds patience{25};
  /// Called on that way while all of the change is stored and none of it shows.
  std::function<void()> before_release;
};

/// Stores all staged scans and judges again, and readers see the result all at once. A dry run changes nothing.
/// Each verdict that changes goes into the staging's report. `reader` must not be in a transaction.
/// Returns the summary of docs/history.md.
boost::json::object switch_over(Service& service, Database& reader, Staging& staging, bool dry_run, const Switch& how);

}  // namespace redcause
