#include <CLI/CLI.hpp>

#include "base/cli/outline.hpp"
#include "base/cli/terminal.hpp"
#include "base/error.hpp"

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

void add_command(CLI::App& app, const Command& command, const Command*& chosen) {
  for (const auto& flag : command.flags) add_flag(app, flag)->required(flag.required);
  app.preparse_callback([&](std::size_t) { chosen = &command; });
  if (!command.subcommands.empty()) app.require_subcommand(command.run ? 0 : 1, 1);
  app.footer(command.example.empty() ? "" : "Example:\n  " + command.example);
  for (const auto& each : command.subcommands) {
    add_command(*app.add_subcommand(each.name, each.help)->group(each.group), each, chosen);
  }
}

/// Every program has these flags. Each prints its answer and ends the program, before a command is asked for.
void add_own_flags(CLI::App& app, const Command& program) {
  const Flag version{"--version", static_cast<bool*>(nullptr), "Print the version"};
  const Flag manual{"--manual", static_cast<bool*>(nullptr), "Print the manual page, in roff"};
  const Flag complete{"--completions", static_cast<std::string*>(nullptr),
                      "Print the completions for bash, zsh or fish"};
  const auto whole = [=, &program] {
    auto copy = program;
    copy.flags.insert(copy.flags.end(), {version, manual, complete});
    return copy;
  };
  const auto answer = [](const std::string& text) {
    print(text);
    flush_output();
    throw CLI::Success{};
  };
  app.set_version_flag(version.name, REDCAUSE_VERSION, version.help);
  app.add_flag_callback(manual.name, [=] { answer(manual_page(whole(), REDCAUSE_VERSION)); }, manual.help);
  app.add_option_function<std::string>(
      complete.name, [=](const std::string& shell) { answer(completions(whole(), shell)); }, complete.help);
}

}  // namespace

int run_program(const Command& program, int argc, char** argv) try {
  CLI::App app{program.help, program.name};
  add_own_flags(app, program);
  const Command* chosen = &program;
  add_command(app, program, chosen);
  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(program.subcommands, argv[1], &Command::name) == 0) {
    throw InputError{std::string{"there is no command \""} + argv[1] + "\"; see " + program.name + " --help"};
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_done : exit_bad_input;
  }
  const int status = chosen->run();
  flush_output();
  return status;
} catch (const InputError& error) {
  complain(error.what());
  return exit_bad_input;
} catch (const std::exception& error) {
  complain(error.what());
  return exit_unfinished;
}

}  // namespace redcause
