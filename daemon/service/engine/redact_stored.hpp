// Finds secrets in what was stored before a pattern knew them.
#pragma once

#include <boost/json/value.hpp>

#include "scan/match/matcher.hpp"
#include "store/logs.hpp"

namespace redcause {

/// The frames of the log's stored text once it is redacted; none if that changes nothing.
std::vector<Frame> redacted_frames(Database& db, LogId log, Matcher& matcher);

/// Redacts the text in a scan or a timing. Hashes stay, so its failures equal those that they equalled before.
void redact_quotations(boost::json::value& value, Matcher& matcher);
Scan redacted_scan(const Scan& scan, Matcher& matcher);

}  // namespace redcause
