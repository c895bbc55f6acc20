#include "service/api/fleet_routes.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "service/fleet/status.hpp"

namespace redcause {
namespace {

Membership& membership(const Context& context) {
  if (!context.fault.empty()) throw StoreError{context.fault};
  if (context.membership == nullptr) throw InputError{"only a running daemon is a member of a fleet"};
  return *context.membership;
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

json::object stream_json(const Progress& progress) {
  const auto& [sequence, stamp, selection] = progress.place;
  return {{"place", {{"sequence", sequence}, {"stamp", stamp}, {"selection", selection}}},
          {"missed", progress.missed.count},
          {"set_aside", progress.set_aside.count},
          {"replaced", progress.replaced.count}};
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
  json::array set_aside, lagging;
  for (const auto& message : status.set_aside) set_aside.push_back(json::parse(message));
  for (const auto& [host, repo, sent_at] : status.lagging) {
    lagging.push_back(json::object{{"host", host}, {"repo", repo}, {"time", rfc3339(sent_at)}});
  }
  return {.json = {{"role", name_of(status.role)},
                   {"problem", status.link.problem.empty() ? json::value{} : json::value(status.link.problem)},
                   {"behind", status.link.behind ? json::value(*status.link.behind) : json::value{}},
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
  const auto ids = body_of<std::vector<std::int64_t>>(request);
  context.service->writer().write([&](Engine& engine) { mark_sent(engine.db(), ids); });
  return {.json = json::object{}};
}

Response post_inbox(const Request& request, Context& context) {
  membership(context);
  if (context.config.fleet.role != FleetRole::hub) throw InputError{"this daemon is no hub"};
  take_batch(*context.service, context.db, choice<Channel>(request, "channel"), batch_in(request.body));
  return {.json = json::object{}};
}

Response post_link_report(const Request& request, Context& context) {
  const auto wanted = membership(context).hear(body_of<LinkReport>(request));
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
