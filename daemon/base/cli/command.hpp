// Commands describe their flags as data, so that only parser.cpp pays for compiling the parser.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace redcause {

enum ExitStatus : std::uint8_t { exit_done = 0, exit_no = 1, exit_bad_input = 2, exit_unfinished = 3 };

struct Flag {
  std::string name;  ///< "--json", or "LOG" for a positional argument.
  std::variant<bool*, std::int64_t*, std::string*, std::vector<std::string>*> value;
  std::string help;
  bool required = false;
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Flag> flags;
  /// Keeps alive the values that the flags point to. Empty for a command that only groups others.
  std::function<int()> run;
  std::vector<Command> subcommands;
  std::string group = "Commands";  ///< The heading that it stands under in its parent's help.
  std::string example;             ///< A whole command line.
};

/// Runs the command that the arguments choose, and gives its exit status. An exception becomes a message.
int run_program(const Command& program, int argc, char** argv);

}  // namespace redcause
