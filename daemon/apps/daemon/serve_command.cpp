#include <unistd.h>

#include "apps/commands/commands.hpp"
#include "apps/commands/settings.hpp"
#include "apps/daemon/daemon.hpp"
#include "base/error.hpp"
#include "base/file.hpp"

namespace redcause {
namespace {

struct Options {
  Settings settings;
  std::string listen;
  std::vector<std::string> watch;

  [[nodiscard]] Config config() const {
    // Other commands ignore a default configuration that they may not read. The daemon must not, or it would start and
    // watch nothing.
    if (const std::string path{default_config_path};
        settings.config_file.empty() && settings.db.empty() && ::access(path.c_str(), R_OK) != 0 && errno == EACCES) {
      throw InputError{with_errno(path)};
    }
    auto result = settings.config();
    if (!listen.empty()) result.listen = listen;
    result.watch.insert(result.watch.end(), watch.begin(), watch.end());
    return result;
  }
};

}  // namespace

Command serve_command() {
  const auto options = std::make_shared<Options>();
  Command command{"serve",
                  "Run the daemon: follow logs, judge runs and serve the API",
                  {{"--watch", &options->watch, "Follow every NAME.log below this folder; repeatable"},
                   {"--listen", &options->listen, "Also serve on TCP, at HOST:PORT"}},
                  [options] {
                    serve([&] { return options->config(); });
                    return exit_done;
                  }};
  options->settings.add_store_flags(command);
  options->settings.add_pattern_flags(command);
  return command;
}

}  // namespace redcause
