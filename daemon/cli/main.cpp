#include "cli/command.hpp"

int main(int argc, char** argv) {
  using namespace redcause;
  const std::vector<Command> commands{
      // One to a line, in the order of --help.
      scan_command(),     serve_command(),   run_command(),      doctor_command(),     import_command(),
      verdicts_command(), explain_command(), comment_command(),  check_command(),      windows_command(),
      flaky_command(),    viable_command(),  rulings_command(),  reclassify_command(), search_command(),
      opaque_command(),   export_command(),  patterns_command(),
  };
  const auto* help = "Tells the author of a pull request whether a red build is their fault.";
  return run_program({.name = "redcause", .help = help, .subcommands = commands}, argc, argv);
}
