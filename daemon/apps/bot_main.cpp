#include <csignal>

#include "adapters/forge/bot.hpp"
#include "adapters/forge/explain/explain.hpp"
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
                  .help = "Brings the builds of GitHub, GitLab and Gitea to redcause, and its verdicts to their PRs.",
                  .flags = {config,
                            {"--once", &mode.once, "Catch up, comment and exit"},
                            {"--dry-run", &mode.dry_run, "Print what would be written to the forge or the chat"}},
                  .run = run};
  program.subcommands.push_back(
      {.name = "doctor",
       .help = "Checks the configuration, the daemon and the credentials' rights, and changes nothing",
       .flags = {config},
       .run = [&] { return bot::check_setup(bot::load_config(path)) ? exit_done : exit_no; }});
  bot::ExplainOptions one;
  program.subcommands.push_back(
      {.name = "explain",
       .help =
           "Prints one PR's comment, with no daemon or configuration. The token is in GITHUB_TOKEN, GITLAB_TOKEN or "
           "GITEA_TOKEN.",
       .flags = {{"URL", &one.url, "The PR's address", true},
                 {"--post", &one.post, "Post the comment, or update it, in place of printing it"},
                 {"--when-done", &one.when_done, "Do nothing while one of the PR's pipelines is running"}},
       .run =
           [&] {
             bot::explain(one);
             return exit_done;
           },
       .example = "redcause-bot explain https://github.com/acme/app/pull/12"});
  return run_program(program, argc, argv);
}
