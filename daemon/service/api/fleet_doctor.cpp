#include "service/api/fleet_doctor.hpp"

#include <set>

#include <fmt/core.h>

namespace redcause {
namespace {

constexpr Time longest_wait = 5 * minute;
constexpr std::int64_t most_behind = 10'000;
constexpr std::size_t hosts_named = 20;

bool is_recent(const Mishaps& mishaps) {
  return mishaps.count > 0 && now() - mishaps.last_at < week;
}

void examine_stream(Channel channel, const Progress& progress, std::vector<Finding>& found) {
  const auto name = name_of(channel);
  const bool of_facts = channel == Channel::facts;
  if (is_recent(progress.missed)) {
    found.push_back({"fleet_missed",
                     fmt::format("the stream of {} dropped {} that this hub never saw (found at {})", name,
                                 counted(progress.missed.count, "message"), rfc3339(progress.missed.last_at)),
                     "Restore a backup of a hub that saw them, and let the stream keep more.", of_facts});
  }
  if (is_recent(progress.replaced)) {
    found.push_back({"fleet_replaced",
                     fmt::format("the stream of {} was replaced or lost its end (found at {}), so hubs may differ",
                                 name, rfc3339(progress.replaced.last_at)),
                     "Compare the hubs' verdicts. If they differ, restore a backup of the one that has more.",
                     of_facts});
  }
  if (is_recent(progress.set_aside)) {
    found.push_back({"fleet_set_aside",
                     fmt::format("set aside {} of {}, the last at {}", counted(progress.set_aside.count, "message"),
                                 name, rfc3339(progress.set_aside.last_at)),
                     "`redcause fleet status` says which, and why.", false});
  }
}

void examine_hosts(const std::vector<LaggingHost>& lagging, std::vector<Finding>& found) {
  std::set<std::string> all;
  std::vector<std::string> named;
  for (const auto& one : lagging) {
    if (all.insert(one.host).second && named.size() < hosts_named) named.push_back(one.host);
  }
  if (all.empty()) return;
  found.push_back(
      {"fleet_patterns",
       fmt::format("{} last scanned with other patterns or another release than this hub has: {}{}",
                   counted(std::ssize(all), "host"), join(named, ", "), all.size() > named.size() ? ", …" : ""),
       "Give them the hub's patterns and release, and then run `redcause reclassify` on each hub.", false});
}

}  // namespace

void examine_fleet(const FleetStatus& status, std::vector<Finding>& found) {
  if (!status.link.problem.empty()) {
    found.push_back({"fleet_link", status.link.problem, "See `systemctl status redcause-link`, and its link.toml."});
  }
  if (const auto behind = status.link.behind.value_or(0); behind > most_behind) {
    found.push_back({"fleet_behind", fmt::format("this hub has yet to read {}", counted(behind, "fact")),
                     "Use another hub until it has caught up. If it never does, split the repositories."});
  }
  for (const auto channel : channels) {
    const auto index = static_cast<std::size_t>(channel);
    if (const auto& [count, since] = status.outbox.at(index); count > 0 && now() - since > longest_wait) {
      found.push_back(
          {"fleet_outbox",
           fmt::format("the outbox has held {} since {}, and now holds {}", name_of(channel), rfc3339(since), count),
           "See `journalctl -u redcause-link`. They are sent once the cause is mended."});
    }
    examine_stream(channel, status.streams.at(index), found);
  }
  examine_hosts(status.lagging, found);
}

}  // namespace redcause
