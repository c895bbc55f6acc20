#include "service/fleet/membership.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "service/engine/outbox.hpp"
#include "service/fleet/heartbeats.hpp"
#include "service/follow/poller.hpp"

namespace redcause {

using std::chrono::milliseconds;

namespace {

/// A hub is outdated after this long with no word from its link. An idle link reports four times in that span.
constexpr std::chrono::seconds longest_lag{2};

}  // namespace

Membership::Membership(Service& service) : m_service{service} {
  const auto config = service.config();
  const std::shared_ptr reader = open_for_reading(config->db);
  if (pack(load_fleet_config(*reader)) != pack(config->fleet)) {
    service.writer().write([&](Engine& engine) { engine.facts().join(config->fleet); });
  }
  if (config->fleet.role == FleetRole::none) return;
  m_chores = start_polling([this, reader, complaints = Complaints{}](const std::stop_token&) mutable {
    complaints.attempt("cannot look after the fleet's runs", [&] { do_chores(*reader); });
    return false;
  });
}

void Membership::do_chores(Database& reader) {
  const auto time = Clock::now();
  if (m_service.config()->fleet.role == FleetRole::host) {
    if (time < m_next_heartbeat) return;
    m_next_heartbeat = time + heartbeat_interval;
    send_heartbeats(m_service.writer(), reader);
  } else if (why_outdated().empty()) {
    release(Awaited::catching_up);
    std::unique_lock lock{m_mutex};
    const bool has_listened = time - m_reading_since >= longest_host_silence;
    lock.unlock();
    if (has_listened) lose_silent_runs(m_service.writer(), reader);
  }
}

void Membership::caught_up(Clock::time_point time) {
  const std::lock_guard lock{m_mutex};
  // After a break, hosts' silence is counted from now: NATS may have been down, so that none could be heard.
  if (!m_caught_up_at || time - *m_caught_up_at > heartbeat_interval) m_reading_since = time;
  m_caught_up_at = time;
}

std::string Membership::why_outdated() const {
  const auto [problem, behind] = link();
  const std::lock_guard lock{m_mutex};
  if (m_caught_up_at && Clock::now() - *m_caught_up_at <= longest_lag) return {};
  if (problem.empty() && behind > 0) return fmt::format("this hub is {} behind its fleet", counted(*behind, "fact"));
  return "this hub is cut off from its fleet";
}

bool Membership::takes(std::string_view repo) const {
  const std::lock_guard lock{m_mutex};
  return !m_heard_at || std::ranges::any_of(m_report.repos, [&](const auto& glob) { return glob_matches(glob, repo); });
}

void Membership::hold(Awaited awaited, const std::string& repo, std::int64_t pr) {
  const std::lock_guard lock{m_mutex};
  m_held[awaited].emplace(repo, pr);
}

void Membership::release(Awaited awaited) {
  std::unique_lock lock{m_mutex};
  const auto pulls = std::exchange(m_held[awaited], {});
  lock.unlock();
  if (pulls.empty()) return;
  m_service.writer().write([&](Engine& engine) {
    for (const auto& [repo, pr] : pulls) engine.facts().touch_pull(repo, pr);
  });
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
