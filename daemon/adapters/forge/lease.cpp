#include "adapters/forge/lease.hpp"

#include "adapters/forge/net/fields.hpp"

namespace redcause::bot {

void Lease::refresh(DaemonClient& daemon, const std::string& repo) {
  const auto time = Clock::now();
  if (m_asked_at && time - *m_asked_at < std::chrono::milliseconds{500}) return;
  const auto answer = daemon.lease(repo);
  if (text_at(answer, "/role") == "host") {
    throw DaemonAway{"the daemon is a fleet's host, which knows only its own jobs: point the bot at a hub"};
  }
  m_asked_at = time;
  m_needed = text_at(answer, "/role") == "hub";
  m_rival = is_true_at(answer, "/rival");
  m_until = time + std::chrono::milliseconds{number_at(answer, "/millis")};
}

}  // namespace redcause::bot
