#pragma once

#include "cli/command.hpp"
#include "match/builtin.hpp"

namespace redcause {

struct PatternFlags {
  std::vector<std::string> paths;
  bool no_builtin = false;

  void add_to(Command& command) {
    command.flags.push_back({"--patterns", &paths, "A pattern file, or a folder of them; repeatable"});
    command.flags.push_back({"--no-builtin", &no_builtin, "Leave out the built-in patterns"});
  }
  [[nodiscard]] PatternChoice choice() const { return {paths, !no_builtin}; }
};

}  // namespace redcause
