#include "apps/commands/commands.hpp"

int main(int argc, char** argv) {
  using namespace redcause;
  Command program{.name = "redcause", .help = "Tells the author of a pull request whether a red build is their fault."};
  // In the order of --help.
  for (const auto make : {why_command,     scan_command,       bisect_command,   serve_command,   run_command,
                          doctor_command,  import_command,     verdicts_command, explain_command, comment_command,
                          check_command,   windows_command,    flaky_command,    viable_command,  slow_command,
                          rulings_command, reclassify_command, search_command,   opaque_command,  export_command,
                          backup_command,  restore_command,    patterns_command, fleet_command,   mcp_command}) {
    program.subcommands.push_back(make());
  }
  return run_program(program, argc, argv);
}
