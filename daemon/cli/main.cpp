#include <csignal>
#include <cstdio>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "model/error.hpp"

namespace redcause {
namespace {

CLI::Option* add_flag(CLI::App& app, const Flag& flag) {
  if (const auto* on = std::get_if<bool*>(&flag.value)) return app.add_flag(flag.name, **on, flag.help);
  if (const auto* text = std::get_if<std::string*>(&flag.value)) return app.add_option(flag.name, **text, flag.help);
  if (const auto* number = std::get_if<std::int64_t*>(&flag.value)) {
    return app.add_option(flag.name, **number, flag.help)->check(CLI::Range(std::int64_t{1}, INT64_MAX, "POSITIVE"));
  }
  // A repeatable flag takes one value each time, or it would swallow the arguments after it.
  return app.add_option(flag.name, *std::get<std::vector<std::string>*>(flag.value), flag.help)
      ->allow_extra_args(!flag.name.starts_with('-'));
}

// NOLINTNEXTLINE(misc-no-recursion)
void add_commands(CLI::App& app, const std::vector<Command>& commands, const Command*& chosen) {
  app.require_subcommand(1);
  for (const auto& command : commands) {
    auto* parser = app.add_subcommand(command.name, command.help);
    for (const auto& flag : command.flags) add_flag(*parser, flag)->required(flag.required);
    if (command.subcommands.empty()) {
      parser->callback([&] { chosen = &command; });
    } else {
      add_commands(*parser, command.subcommands, chosen);
    }
  }
}

int run(int argc, char** argv) {
  const std::vector<Command> commands{
      // One to a line, in the order of --help.
      scan_command(),  serve_command(),   import_command(), verdicts_command(), explain_command(), comment_command(),
      check_command(), windows_command(), flaky_command(),  viable_command(),   rulings_command(), patterns_command(),
  };
  CLI::App app{"Tells the author of a pull request whether a red build is their fault.", "redcause"};
  app.set_version_flag("--version", REDCAUSE_VERSION);
  const Command* chosen = nullptr;
  add_commands(app, commands, chosen);
  if (argc > 1 && argv[1][0] != '-' && std::ranges::find(commands, argv[1], &Command::name) == commands.end()) {
    throw InputError{std::string{"there is no command \""} + argv[1] + "\"; see redcause --help"};
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_bad_input;
  }
  const int status = chosen->run();
  flush_output();
  return status;
}

}  // namespace
}  // namespace redcause

int main(int argc, char** argv) {
  try {
    return redcause::run(argc, argv);
  } catch (const redcause::InputError& error) {
    redcause::complain(error.what());
    return redcause::exit_bad_input;
  } catch (const std::exception& error) {
    redcause::complain(error.what());
    return redcause::exit_unfinished;
  }
}
