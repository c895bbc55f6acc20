#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <thread>

#include "base/hash.hpp"
#include "base/journal.hpp"

namespace redcause {

/// A thread that looks at something every second, or again at once if `look` returns true. `look` must not throw.
inline std::jthread start_polling(std::function<bool(const std::stop_token&)> look) {
  return std::jthread{[look = std::move(look)](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any never;
    for (std::unique_lock lock{mutex}; !stop.stop_requested();) {
      if (!look(stop)) never.wait_for(lock, stop, std::chrono::seconds{1}, [] { return false; });
    }
  }};
}

/// Keeps a lasting error from filling the journal.
class Complaints {
public:
  /// Runs `action`, and returns false if it threw. The same error about the same thing is told once.
  bool attempt(const std::string& about, const std::function<void()>& action) try {
    action();
    return true;
  } catch (const std::exception& error) {
    const auto hash = hash_of(error.what());
    if (std::exchange(m_last[about], hash) != hash) journal(about + ": " + error.what());
    return false;
  }

private:
  std::map<std::string, Hash> m_last;
};

}  // namespace redcause
