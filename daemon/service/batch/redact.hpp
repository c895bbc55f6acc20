// Applies a new secret pattern to what is stored already.
#pragma once

#include "scan/match/matcher.hpp"
#include "store/logs.hpp"

namespace redcause {

/// The frames of the log's stored text once it is redacted; none if that changes nothing.
std::vector<Frame> redacted_frames(Database& db, LogId log, Matcher& matcher);

/// For a scan that cannot be made again. Its signatures stay as they are.
Scan redacted_scan(const Scan& scan, Matcher& matcher);

}  // namespace redcause
