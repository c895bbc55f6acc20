#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "service/engine/service.hpp"
#include "store/fleet/messages.hpp"

namespace redcause {

/// What a daemon knows of its link just now, and its bot's leases, which the link takes for it. Any thread may use it.
class Membership {
public:
  /// Makes the store fill its outbox, or stop doing so, as the configuration says. Starts sending or awaiting
  /// heartbeats.
  explicit Membership(Service& service);

  using Clock = std::chrono::steady_clock;

  /// Gives the repositories that a bot wants to write to.
  std::vector<std::string> hear(const LinkReport& report);
  /// Notes that a bot wants to write to a repository, and says for how long it may.
  LinkReport::Lease ask_for(const std::string& repo);

  struct LinkState {
    std::string problem;
    std::optional<std::int64_t> behind;
  };
  [[nodiscard]] LinkState link() const;

  /// Notes that this hub has stored what the stream of facts had at that time.
  void caught_up(Clock::time_point time);
  /// Why this hub may lack the latest facts; empty if it is up to date.
  [[nodiscard]] std::string why_outdated() const;
  /// Whether this hub's link passes on the facts of a repository.
  [[nodiscard]] bool takes(std::string_view repo) const;

  enum class Awaited : std::uint8_t { catching_up, accepted_gaps };
  /// Notes a PR whose gate was answered as pending. Its readers get a `pr` event once the wait is over.
  void hold(Awaited awaited, const std::string& repo, std::int64_t pr);
  void release(Awaited awaited);

private:
  void do_chores(Database& reader);

  Service& m_service;
  mutable std::mutex m_mutex;
  LinkReport m_report;
  std::optional<Clock::time_point> m_heard_at;
  std::map<std::string, Clock::time_point> m_asked_at;
  std::optional<Clock::time_point> m_caught_up_at;
  Clock::time_point m_reading_since;  // With no long break.
  std::map<Awaited, std::set<std::pair<std::string, std::int64_t>>> m_held;
  Clock::time_point m_next_heartbeat;
  std::jthread m_chores;
};

}  // namespace redcause
