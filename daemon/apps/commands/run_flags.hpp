#pragma once

#include "base/cli/command.hpp"
#include "service/api/http.hpp"

namespace redcause {

/// For commands that go through stored logs.
struct RunFlags {
  std::string repo, job, since, until;
  std::int64_t jobs = 0;

  void add_to(Command& command) {
    command.flags.insert(command.flags.end(),
                         {{"--repo", &repo, "Only this repository"},
                          {"--job", &job, "Only this job, where * is any text"},
                          {"--since", &since, "Only runs from this date (2026-03-02, in UTC) or RFC 3339 time on"},
                          {"--until", &until, "Only runs up to the end of this date, or before this time"},
                          {"--jobs", &jobs, "How many logs to read at once (default: one for each core)"}});
  }
  [[nodiscard]] Parameters parameters() const {
    return {{"repo", repo}, {"job", job}, {"since", since}, {"until", until}, {"jobs", std::to_string(jobs)}};
  }
};

}  // namespace redcause
