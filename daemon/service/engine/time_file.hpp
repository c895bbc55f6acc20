#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "model/timing.hpp"
#include "scan/match/matcher.hpp"

namespace redcause {

struct TimedLog {
  std::string name;
  Timing timing;
  std::optional<Failure> timeout;  ///< The one that stopped the job.
};

/// Times each log in a file, zip or folder. The JUnit reports in one count as one run's. Throws InputError.
void time_logs(Matcher& matcher, const std::filesystem::path& path, const std::function<void(TimedLog)>& visit);

}  // namespace redcause
