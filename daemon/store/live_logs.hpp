// The logs that are being followed, by a name that their source chooses.
#pragma once

#include "store/logs.hpp"

namespace redcause {

/// The names of Jenkins's logs start with this, and go on with the build's folder.
constexpr std::string_view jenkins_log_prefix = "jenkins:";

struct LiveLogRow {
  LogId log = 0;  ///< 0 if no text is stored, or its run has ended.
  std::string checkpoint;
};

LiveLogRow load_live_log(Database& db, std::string_view name);
std::vector<std::string> live_log_names(Database& db, const std::string& prefix);

/// `run` is the hash of the run's repository and id, or 0 if they are not known.
void extend_live_log(Database& db, std::string_view name, Hash run, const std::vector<Frame>& frames,
                     std::string_view checkpoint);

/// Gives up the stored text, which the caller must keep or delete. An empty checkpoint forgets the name too.
[[nodiscard]] LogId end_live_log(Database& db, std::string_view name, std::string_view checkpoint);

}  // namespace redcause
