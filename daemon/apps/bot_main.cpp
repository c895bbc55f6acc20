#include <csignal>

#include "adapters/forge/bot.hpp"
#include "base/cli/command.hpp"

int main(int argc, char** argv) {
  using namespace redcause;
  std::signal(SIGPIPE, SIG_IGN);
  std::string path = "/etc/redcause/bot.toml";
  bot::Mode mode;
  const Flag config{"--config", &path, "The configuration (default: " + path + ")"};
  const auto run = [&] {
    const auto settings = bot::load_config(path);
    if (mode.once) return bot::Bot{settings, mode}.catch_up() ? exit_done : exit_unfinished;
    bot::serve(settings, mode);
    return exit_done;
  };
  Command program{.name = "redcause-bot",
                  .help = "Brings GitHub's and GitLab's builds to redcause, and its verdicts to their pull requests.",
                  .flags = {config,
                            {"--once", &mode.once, "Catch up, comment and exit"},
                            {"--dry-run", &mode.dry_run, "Print what would be written to the forge or the chat"}},
                  .run = run};
  program.subcommands.push_back(
      {.name = "doctor",
       .help = "Checks the configuration, the daemon and the credentials' rights, and changes nothing",
       .flags = {config},
       .run = [&] { return bot::examine(bot::load_config(path)) ? exit_done : exit_no; }});
  return run_program(program, argc, argv);
}
