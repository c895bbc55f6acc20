#include "service/api/fleet_routes.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "service/engine/outbox.hpp"
#include "service/fleet/incoming.hpp"
#include "service/fleet/outgoing.hpp"
#include "service/fleet/status.hpp"

namespace redcause {
namespace {

Membership& membership(const Context& context) {
  if (!context.fault.empty()) throw StoreError{context.fault};
  if (context.membership == nullptr) throw InputError{"only a running daemon is a member of a fleet"};
  return *context.membership;
}

Membership& hub_membership(const Context& context) {
  auto& member = membership(context);
  if (context.config.fleet.role != FleetRole::hub) throw InputError{"this daemon is no hub"};
  return member;
}

template <class Enum>
Enum choice(const Request& request, std::string_view name) {
  const auto value = enum_named<Enum>(request.required_text(name));
  if (!value) throw InputError{fmt::format("\"{}\" must be one of {}", name, enum_names<Enum>())};
  return *value;
}

template <class T>
T body_of(const Request& request) try {
  return unpack<T>(request.body);
} catch (const std::exception& error) {
  throw InputError{fmt::format("the body is not as redcause-link writes it: {}", error.what())};
}

json::value time_or_null(Time time) {
  return time != 0 ? json::value(rfc3339(time)) : json::value{};
}

json::object stream_json(const StreamProgress& progress) {
  const auto& [sequence, stamp, selection] = progress.place;
  return {{"place", {{"sequence", sequence}, {"stamp", stamp}, {"selection", selection}}},
          {"missed", progress.missed.count},
          {"set_aside", progress.set_aside.count},
          {"replaced", progress.replaced.count},
          {"dropped", progress.dropped.count}};
}

}  // namespace

Response get_fleet(const Request& /*request*/, Context& context) {
  const auto& member = membership(context);
  const auto status = fleet_status(context.db, *context.service, member);
  json::object outbox, streams;
  for (const auto channel : channels) {
    const auto index = static_cast<std::size_t>(channel);
    const auto& [count, since] = status.outbox.at(index);
    outbox[name_of(channel)] = {{"count", count}, {"since", time_or_null(since)}};
    streams[name_of(channel)] = stream_json(status.streams.at(index));
  }
  json::array set_aside, lagging, missing;
  for (const auto& one : status.missing) missing.emplace_back(describe(one));
  for (const auto& message : status.set_aside) set_aside.push_back(json::parse(message));
  for (const auto& [host, repo, scanner, sent_at] : status.lagging) {
    lagging.push_back(json::object{{"host", host}, {"repo", repo}, {"time", rfc3339(sent_at)}});
  }
  return {.json = {{"role", name_of(status.role)},
                   {"problem", status.link.problem.empty() ? json::value{} : json::value(status.link.problem)},
                   {"behind", status.link.behind ? json::value(*status.link.behind) : json::value{}},
                   {"outdated", status.outdated.empty() ? json::value{} : json::value(status.outdated)},
                   {"missing", std::move(missing)},
                   {"growing_logs", json::array(status.growing_logs.begin(), status.growing_logs.end())},
                   {"outbox", std::move(outbox)},
                   {"streams", std::move(streams)},
                   {"set_aside", std::move(set_aside)},
                   {"lagging", std::move(lagging)}}};
}

Response get_outbox(const Request& request, Context& context) {
  const auto batch = read_outbox(context.db, choice<Channel>(request, "channel"), request.number("after"),
                                 choice<Trust>(request, "right"));
  return {.text = wire_form(batch),
          .type = "application/octet-stream",
          .held = batch.messages.empty() && request.number("wait") != 0};
}

Response post_sent(const Request& request, Context& context) {
  membership(context);
  const auto rows = body_of<std::vector<SentRow>>(request);
  context.service->writer().write([&](Engine& engine) {
    for (const auto& [id, checksum] : rows) mark_sent(engine.db(), id, checksum);
  });
  return {.json = json::object{}};
}

Response post_inbox(const Request& request, Context& context) {
  auto& hub = hub_membership(context);
  const auto arrived = Membership::Clock::now();
  const auto channel = choice<Channel>(request, "channel");
  const auto batch = batch_in(request.body);
  take_batch(*context.service, context.db, channel, batch);
  if (channel == Channel::facts && batch.caught_up) hub.caught_up(arrived);
  return {.json = json::object{}};
}

Response post_accept_gaps(const Request& /*request*/, Context& context) {
  auto& hub = hub_membership(context);
  context.service->writer().write([](Engine& engine) { accept_missing_facts(engine.db()); });
  hub.release(Membership::Awaited::accepted_gaps);
  return {.json = json::object{}};
}

Response post_link_report(const Request& request, Context& context) {
  const auto report = body_of<LinkReport>(request);
  const auto wanted = membership(context).hear(report);
  if (context.config.fleet.role == FleetRole::host && trust_of_store(context.db) != report.right) {
    context.service->writer().write([&](Engine& engine) { save_link_right(engine.db(), report.right); });
  }
  return {
      .json = {{"role", name_of(context.config.fleet.role)}, {"wanted", json::array(wanted.begin(), wanted.end())}}};
}

Response post_lease(const Request& request, Context& context) {
  const auto role = context.config.fleet.role;
  const auto repo = request.required_text("repo");
  const auto lease = role == FleetRole::hub ? membership(context).ask_for(repo) : LinkReport::Lease{};
  return {.json = {{"role", name_of(role)}, {"millis", lease.millis}, {"rival", lease.rival}}};
}

}  // namespace redcause
