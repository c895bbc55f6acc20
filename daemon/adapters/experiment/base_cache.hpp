// Remembers for a day how a command fared at a base, in the user's cache folder.
#pragma once

#include "adapters/experiment/trial.hpp"

namespace redcause {

class BaseCache {
public:
  /// A result holds only for the same commit, command, folder, variables and set-up.
  BaseCache(const std::string& base, const Invocation& command, const std::string& setup);

  /// `variant` tells apart the forms of the command, such as one for only the failed tests.
  [[nodiscard]] std::vector<Trial> load(Hash variant, Matcher& matcher) const;
  /// Keeps nothing of a run that is in doubt, or if the folder cannot be written.
  void add(Hash variant, const Trial& trial) const;

private:
  [[nodiscard]] std::filesystem::path file_for(Hash variant) const;

  std::filesystem::path m_folder;
  Hash m_key = 0;
};

}  // namespace redcause
