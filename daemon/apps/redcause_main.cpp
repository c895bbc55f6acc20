#include <initializer_list>
#include <utility>

#include "apps/commands/commands.hpp"

namespace redcause {
namespace {

struct Entry {
  Command (*make)();
  const char* example = "";
};

/// The commands in the order of --help, grouped by what the reader wants to do.
Command program() {
  Command all{.name = "redcause",
              .help =
                  "Tells the author of a pull request whether a red build is their fault. `serve` also has a "
                  "dashboard, and the program `redcause-bot` posts comments on PRs."};
  const auto add_group = [&](const char* heading, std::initializer_list<Entry> entries) {
    for (const auto& entry : entries) {
      auto command = entry.make();
      command.group = heading;
      command.example = entry.example;
      all.subcommands.push_back(std::move(command));
    }
  };
  add_group("Start here", {
                              {why_command, "redcause why -- make test"},
                              {scan_command, "redcause scan --baseline green.log red.log"},
                              {serve_command, "redcause serve --db store.db --socket api.sock"},
                              {run_command, "redcause run --pass-proven -- make test"},
                              {check_command, "redcause check --repo acme/app --pr 12"},
                          });
  add_group("Understand a verdict", {
                                        {explain_command, "redcause explain 4711"},
                                        {comment_command, "redcause comment --repo acme/app --pr 12"},
                                        {verdicts_command, "redcause verdicts --repo acme/app --pr 12"},
                                        {mcp_command, "redcause mcp --server https://ci.example.org"},
                                    });
  add_group("Keep trunk green",
            {
                {windows_command, "redcause windows --repo acme/app"},
                {bisect_command, "redcause bisect --good v1.4 --bad main -- make test"},
                {viable_command, "redcause viable --repo acme/app --job 'test *'"},
                {flaky_command, "redcause flaky --repo acme/app --days 7"},
                {owners_command, "redcause owners --repo acme/app tests/test_io.py"},
                {quarantine_command, "redcause quarantine --repo acme/app --for pytest"},
                {slow_command, "redcause slow --baseline last-week.log today.log"},
                {rulings_command, "redcause rulings unstable 'gpu *' --repo acme/app --why 'new runners' --days 7"},
            });
  add_group("Search logs and write patterns",
            {
                {opaque_command, "redcause opaque --days 7"},
                {search_command, "redcause search --since 2026-03-01 'connection reset'"},
                {patterns_command, "redcause patterns why build.log 120"},
                {reclassify_command, "redcause reclassify --dry-run --patterns new.toml"},
            });
  add_group("Look after the daemon", {
                                         {doctor_command, "redcause doctor --needs job --repo acme/app"},
                                         {backup_command, "redcause backup --force /var/backups/redcause.db"},
                                         {restore_command, "redcause restore /var/backups/redcause.db"},
                                         {import_command, "redcause import events.jsonl"},
                                         {export_command, "redcause export --repo acme/app history"},
                                         {fleet_command, "redcause fleet drain --timeout 600"},
                                     });
  return all;
}

}  // namespace
}  // namespace redcause

int main(int argc, char** argv) {
  return redcause::run_program(redcause::program(), argc, argv);
}
