#pragma once

#include "apps/commands/settings.hpp"

namespace redcause {

/// For commands that scan without a store.
struct PatternFlags {
  Settings settings;
  std::string repo;

  void add_to(Command& command) {
    settings.add_pattern_flags(command);
    command.flags.push_back({"--repo", &repo, "Also use the patterns that the configuration gives this repository"});
  }
  [[nodiscard]] PatternChoice choice() const { return pattern_choice(settings.config(), repo); }
};

}  // namespace redcause
