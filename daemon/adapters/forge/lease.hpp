#pragma once

#include <chrono>

#include "adapters/forge/daemon_client.hpp"

namespace redcause::bot {

/// In a fleet, each hub may have a bot, and only the one with a repository's lease writes to it.
/// Elsewhere the bot always may.
class Lease {
public:
  /// Asks the daemon, unless it has just done so. Throws DaemonAway.
  void refresh(DaemonClient& daemon, const std::string& repo);

  [[nodiscard]] bool is_held() const { return !m_needed || Clock::now() < m_until; }
  [[nodiscard]] bool is_needed() const { return m_needed; }
  /// Whether another bot has it, or may have had it.
  [[nodiscard]] bool has_rival() const { return m_rival; }

private:
  using Clock = std::chrono::steady_clock;

  bool m_needed = false;
  bool m_rival = false;
  Clock::time_point m_until;
  std::optional<Clock::time_point> m_asked_at;
};

}  // namespace redcause::bot
