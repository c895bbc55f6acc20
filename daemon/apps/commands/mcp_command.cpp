#include <memory>

#include "adapters/mcp/server.hpp"
#include "adapters/mcp/tools.hpp"
#include "apps/commands/commands.hpp"
#include "apps/commands/pattern_flags.hpp"

namespace redcause {

Command mcp_command() {
  const auto flags = std::make_shared<PatternFlags>();
  Command command{"mcp", "Answer a coding agent: a read-only MCP server on standard input and output", {}, [flags] {
                    const auto connect = [&] { return flags->settings.client(); };
                    mcp::serve(mcp::make_tools(connect, flags->choice()), REDCAUSE_VERSION);
                    return exit_done;
                  }};
  flags->settings.add_store_flags(command);
  flags->add_to(command);
  return command;
}

}  // namespace redcause
