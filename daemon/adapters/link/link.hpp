// Each job of the link has a thread and a connection of its own, and is started again whenever it throws.
// The link keeps nothing, so it may be killed at any moment.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "adapters/link/config.hpp"
#include "base/http/message.hpp"

namespace redcause::nats {

using Clock = std::chrono::steady_clock;

/// What the jobs share.
class Link {
public:
  explicit Link(Config settings) : config{std::move(settings)} {}

  const Config config;
  Trust right = config.right.value_or(Trust::job);

  /// How far the hub is with the stream of facts. It is behind by -1 while it cannot tell.
  std::atomic<std::int64_t> facts_read = 0, facts_behind = -1;
  std::atomic<Clock::time_point> caught_up_at;

  /// Throws unless the daemon answers with 200.
  Response ask_daemon(HttpRequest request) const;

  /// An empty problem means that the job works. The journal hears of each change.
  void note(const std::string& job, const std::string& problem);
  /// One of those that last, or nothing.
  [[nodiscard]] std::string problem() const;

private:
  mutable std::mutex m_mutex;
  std::map<std::string, std::string> m_problems;
};

/// Each goes on until it throws. `job` is its name for `Link::note`.
[[noreturn]] void send(Link& link, Channel channel, const std::string& job);
[[noreturn]] void receive(Link& link, Channel channel, const std::string& job);

/// Runs the jobs until a signal ends the process. Throws InputError if the daemon is in no fleet.
[[noreturn]] void serve(Config config);

}  // namespace redcause::nats
