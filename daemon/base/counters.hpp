// What this process has done since it started, for /metrics. Nothing may be decided by these.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace redcause {

struct Counters {
  using Count = std::atomic<std::int64_t>;

  Count events;
  Count log_bytes;
  Count failed_writes;
  Count pruned_logs;
  Count pruned_runs;
  Count polled_folders;
  std::array<Count, 4> verdicts;    ///< By Label.
  std::array<Count, 600> refusals;  ///< By HTTP status.
};

inline Counters counters;

}  // namespace redcause
