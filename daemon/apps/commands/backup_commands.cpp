#include <fmt/core.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/settings.hpp"
#include "store/backup.hpp"

namespace redcause {
namespace {

struct Options {
  Settings settings;
  std::string file;
  bool force = false;
};

/// These work on the store's file, never through a daemon.
Command on_store_file(Command command, Settings& settings) {
  settings.add_store_flags(command);
  std::erase_if(command.flags, [](const Flag& flag) { return flag.name == "--socket" || flag.name == "--server"; });
  return command;
}

int write_backup(const Options& options) {
  const auto store = options.settings.config().db;
  back_up(store, options.file, options.force);
  fmt::print("Backed up {} to {}: {:.1f} MiB\n", store, options.file,
             static_cast<double>(std::filesystem::file_size(options.file)) / (1U << 20U));
  return exit_done;
}

int restore_backup(const Options& options) {
  const auto store = options.settings.config().db;
  const auto former = restore(options.file, store);
  fmt::print("Restored {} from {}\n", store, options.file);
  if (!former.empty()) fmt::print("The store that was there is now {}\n", former.native());
  return exit_done;
}

}  // namespace

Command backup_command() {
  const auto options = std::make_shared<Options>();
  return on_store_file({"backup",
                        "Copy the store to one checked file, also while the daemon runs",
                        {{"FILE", &options->file, "Where to write the backup", true},
                         {"--force", &options->force, "Replace FILE, once the new backup is whole"}},
                        [options] { return write_backup(*options); }},
                       options->settings);
}

Command restore_command() {
  const auto options = std::make_shared<Options>();
  return on_store_file({"restore",
                        "Put a backup in the store's place, and move the present store aside",
                        {{"FILE", &options->file, "A file that `backup` wrote", true}},
                        [options] { return restore_backup(*options); }},
                       options->settings);
}

}  // namespace redcause
