#include <csignal>

#include "adapters/link/link.hpp"
#include "base/cli/command.hpp"

int main(int argc, char** argv) {
  using namespace redcause;
  std::signal(SIGPIPE, SIG_IGN);
  std::string path = "/etc/redcause/link.toml";
  const Command program{.name = "redcause-link",
                        .help = "Carries facts and logs between a redcause daemon and its fleet's NATS JetStream.",
                        .flags = {{"--config", &path, "The configuration (default: " + path + ")"}},
                        .run = [&]() -> int { nats::serve(nats::load_config(path)); }};
  return run_program(program, argc, argv);
}
