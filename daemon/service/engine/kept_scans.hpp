// An exported run brings the scans that cannot be made again from stored text: of a log that was pruned or cut short,
// and of a JUnit report. They are its event's field "kept_scans".
#pragma once

#include "service/engine/prepare.hpp"

namespace redcause {

constexpr std::string_view kept_scans_field = "kept_scans";

/// The scan of a stored log or report, as a member "log" or "junit" of that field.
/// It is text, since tools such as jq would round its hashes.
std::string kept_scan(Database& db, const LogRef& log);
std::string kept_scan(const ScannedLog& log);

/// Puts the scans that an event's line brings in place of those made from it. Throws InputError.
/// Only an operator may send them, as no text has to bear them out.
void take_kept_scans(std::string_view line, Trust sender, PreparedEvent& event);

}  // namespace redcause
