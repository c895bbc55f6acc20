// The tools that coding agents get. All of them only read.
#pragma once

#include <functional>
#include <vector>

#include "adapters/mcp/tool.hpp"
#include "scan/match/builtin.hpp"
#include "service/api/client.hpp"

namespace redcause::mcp {

/// Each call connects anew, so that the daemon may stop and start while an agent works.
std::vector<Tool> make_tools(const std::function<Client()>& connect, const PatternChoice& patterns);

}  // namespace redcause::mcp
