// The commands of `redcause`.
#pragma once

#include "base/cli/command.hpp"

namespace redcause {

Command scan_command();
Command patterns_command();
Command serve_command();
Command import_command();
Command verdicts_command();
Command explain_command();
Command comment_command();
Command check_command();
Command run_command();
Command why_command();
Command bisect_command();
Command doctor_command();
Command windows_command();
Command flaky_command();
Command quarantine_command();
Command viable_command();
Command owners_command();
Command reclassify_command();
Command search_command();
Command opaque_command();
Command export_command();
Command backup_command();
Command restore_command();
Command slow_command();
Command rulings_command();
Command fleet_command();
Command mcp_command();

}  // namespace redcause
