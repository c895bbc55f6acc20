#include "service/api/fleet_doctor.hpp"

#include <set>

#include <fmt/core.h>

namespace redcause {
namespace {

constexpr Time longest_wait = 5 * minute;
constexpr std::size_t hosts_named = 20;

bool is_recent(const FaultCount& faults) {
  return faults.count > 0 && now() - faults.last_at < week;
}

void examine_missing_facts(const FleetStatus& status, std::vector<Finding>& found) {
  const auto& facts = status.streams.at(static_cast<std::size_t>(Channel::facts));
  for (const auto& missing : status.missing) {
    auto problem = describe(missing);
    if (missing.cause == MissingFacts::Cause::missed) {
      problem += fmt::format("; it has dropped {} so far", counted(facts.missed.count, "message"));
    }
    found.push_back({fmt::format("fleet_{}", name_of(missing.cause)),
                     problem + "; the gates of older heads are pending",
                     "Restore a backup of a hub that has these facts. Or import them, or run the open PRs' jobs again, "
                     "and then run `redcause fleet accept-gaps`.",
                     is_recent(missing)});
  }
}

void examine_missing_logs(const StreamProgress& logs, std::vector<Finding>& found) {
  if (is_recent(logs.missed)) {
    found.push_back({"fleet_logs_missed",
                     fmt::format("the stream of logs dropped {} that this hub never saw (found at {})",
                                 counted(logs.missed.count, "message"), rfc3339(logs.missed.last_at)),
                     "Let the stream keep more.", false});
  }
  if (is_recent(logs.replaced)) {
    found.push_back(
        {"fleet_logs_replaced",
         fmt::format("the stream of logs was replaced or lost its end (found at {})", rfc3339(logs.replaced.last_at)),
         "Some runs may have no text here. Their verdicts are not affected.", false});
  }
  if (is_recent(logs.dropped)) {
    found.push_back({"fleet_logs_dropped",
                     fmt::format("hosts pruned {} before they could send them, the last at {}",
                                 counted(logs.dropped.count, "log"), rfc3339(logs.dropped.last_at)),
                     "Raise max_mb on the hosts.", false});
  }
}

void examine_set_aside(Channel channel, const StreamProgress& progress, std::vector<Finding>& found) {
  const auto name = name_of(channel);
  if (is_recent(progress.set_aside)) {
    found.push_back({"fleet_set_aside",
                     fmt::format("set aside {} of {}, the last at {}", counted(progress.set_aside.count, "message"),
                                 name, rfc3339(progress.set_aside.last_at)),
                     "`redcause fleet status` says which, and why.", false});
  }
}

void examine_hosts(const std::vector<HostScan>& lagging, std::vector<Finding>& found) {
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
  if (status.link.problem.empty() && !status.outdated.empty()) {
    found.push_back({"fleet_behind", status.outdated + ", so its gates are pending",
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
    examine_set_aside(channel, status.streams.at(index), found);
  }
  examine_missing_facts(status, found);
  examine_missing_logs(status.streams.at(static_cast<std::size_t>(Channel::logs)), found);
  examine_hosts(status.lagging, found);
}

}  // namespace redcause
