// The Model Context Protocol over standard input and output: JSON-RPC 2.0, one message to a line.
#pragma once

#include <string_view>
#include <vector>

#include "adapters/mcp/tool.hpp"

namespace redcause::mcp {

/// Answers one request after another, until standard input ends. Throws only if the output cannot be written.
void serve(const std::vector<Tool>& tools, std::string_view program_version);

}  // namespace redcause::mcp
