#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "service/engine/service.hpp"
#include "service/fleet/messages.hpp"

namespace redcause {

/// What a daemon knows of its link just now, and the go-between for its bot's leases. Any thread may use it.
class Membership {
public:
  /// Makes the store fill its outbox, or stop doing so, as the configuration says.
  explicit Membership(Service& service);

  /// Gives the repositories that a bot wants to write to.
  std::vector<std::string> hear(const LinkReport& report);
  /// Notes that a bot wants to write to a repository, and says for how long it may.
  LinkReport::Lease ask_for(const std::string& repo);

  struct LinkState {
    std::string problem;
    std::optional<std::int64_t> behind;
  };
  [[nodiscard]] LinkState link() const;

private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex m_mutex;
  LinkReport m_report;
  std::optional<Clock::time_point> m_heard_at;
  std::map<std::string, Clock::time_point> m_asked_at;
};

}  // namespace redcause
