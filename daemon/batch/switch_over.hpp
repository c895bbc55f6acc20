#pragma once

#include <boost/json/object.hpp>

#include "batch/staging.hpp"
#include "engine/writer.hpp"

namespace redcause {

/// Gives a log its new label, and its new scan if there is one. Returns false if the log is no longer the one that was
/// read.
bool store_scan(Database& db, StagedScan staged);

/// Stores all staged scans and judges again, in one transaction, which a dry run rolls back. Each verdict that changes
/// goes into the staging's report. `reader` must not be in a transaction. Returns the summary of docs/history.md.
boost::json::object switch_over(Writer& writer, Database& reader, Staging& staging, bool dry_run);

}  // namespace redcause
