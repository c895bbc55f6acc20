#include "service/fleet/membership.hpp"

#include "base/codec.hpp"
#include "service/engine/outbox.hpp"

namespace redcause {

using std::chrono::milliseconds;

Membership::Membership(Service& service) {
  const auto config = service.config();
  if (pack(load_fleet_config(*open_for_reading(config->db))) == pack(config->fleet)) return;
  service.writer().write([&](Engine& engine) { engine.facts().join(config->fleet); });
}

std::vector<std::string> Membership::hear(const LinkReport& report) {
  const std::lock_guard lock{m_mutex};
  const auto time = Clock::now();
  m_report = report;
  m_heard_at = time;
  std::erase_if(m_asked_at,
                [&](const auto& asked) { return time - asked.second > milliseconds{report.wanted_millis}; });
  std::vector<std::string> wanted;
  wanted.reserve(m_asked_at.size());
  for (const auto& [repo, at] : m_asked_at) wanted.push_back(repo);
  return wanted;
}

LinkReport::Lease Membership::ask_for(const std::string& repo) {
  // Forges take a name in any letter case, so two bots may spell it differently.
  const auto name = lower(repo);
  const std::lock_guard lock{m_mutex};
  const auto time = m_asked_at[name] = Clock::now();
  const auto found = std::ranges::find(m_report.leases, name, &LinkReport::Lease::repo);
  if (found == m_report.leases.end() || !m_heard_at) return {name};
  return {name, std::max<std::int64_t>(found->millis - (time - *m_heard_at) / milliseconds{1}, 0), found->rival};
}

Membership::LinkState Membership::link() const {
  constexpr std::chrono::seconds longest_silence{30};
  const std::lock_guard lock{m_mutex};
  if (!m_heard_at || Clock::now() - *m_heard_at > longest_silence) return {"redcause-link is not running"};
  return {m_report.problem, m_report.behind};
}

}  // namespace redcause
