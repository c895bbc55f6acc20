#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "base/error.hpp"

namespace redcause {

/// The sender has had its share for now: HTTP 429.
class TooMuch : public InputError {
public:
  using InputError::InputError;
};

/// How much each user or token with only a job's right may send, so that jobs cannot push history out of the store.
/// What was spent comes back evenly over a day. Any thread may use it.
class Allowances {
public:
  /// What an event takes in the store besides its own bytes, with its verdict and indexes.
  static constexpr std::int64_t event_bytes = 16 << 10;

  /// Throws TooMuch, and spends nothing, if `holder` has used up its `daily_mib`.
  void spend(const std::string& holder, std::int64_t bytes, int daily_mib);

private:
  struct Spent {
    double bytes = 0;
    std::chrono::steady_clock::time_point at;
  };

  std::mutex m_mutex;
  std::map<std::string, Spent> m_spent;
};

}  // namespace redcause
