#pragma once

#include <algorithm>
#include <chrono>

#include "base/time.hpp"

namespace redcause {

inline Time steady_seconds() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::seconds{1};
}

inline const Time steady_epoch = now() - steady_seconds();

/// How long ago a file was written. If the clock has jumped forward since this process started, that does not count,
/// or every build that is under way would seem forsaken.
inline Time silence_since(Time written) {
  return std::min(now(), steady_epoch + steady_seconds()) - written;
}

}  // namespace redcause
