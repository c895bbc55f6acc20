// /metrics in Prometheus's text format, and /healthz.
#include <fmt/core.h>

#include "base/counters.hpp"
#include "service/api/routes.hpp"
#include "service/fleet/status.hpp"
#include "store/damage.hpp"
#include "store/disk.hpp"
#include "store/live_logs.hpp"

namespace redcause {
namespace {

namespace fs = std::filesystem;

class Exposition {
public:
  /// Starts a series. One whose name ends in "_total" is a counter.
  void describe(std::string_view name, std::string_view help) {
    m_name = fmt::format("redcause_{}", name);
    m_text +=
        fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", m_name, help, name.ends_with("_total") ? "counter" : "gauge");
  }
  /// One value of the series last described. `value` must need no escaping.
  void labelled(std::string_view label, std::string_view value, std::int64_t number) {
    m_text += fmt::format("{}{{{}=\"{}\"}} {}\n", m_name, label, value, number);
  }
  template <class Number>
  void add(std::string_view name, std::string_view help, const Number& number) {
    describe(name, help);
    m_text += fmt::format("{} {}\n", m_name, static_cast<double>(number));
  }

  std::string take() { return std::move(m_text); }

private:
  std::string m_name, m_text;
};

double seconds(std::chrono::duration<double> span) {
  return span.count();
}

void add_work(Exposition& to, const Context& context) {
  const auto writer = context.service != nullptr ? context.service->writer().status() : Writer::Status{};
  const auto follower_lag = context.follower != nullptr ? seconds(context.follower->lag()) : 0;
  to.add("writer_lag_seconds", "How long the oldest write that is not on disk has waited.", seconds(writer.lag));
  to.add("follower_lag_seconds", "How long growing logs have had unread text.", follower_lag);
  to.add("polled_folders", "Watched folders that have had to be polled.", counters.polled_folders);
  to.add("events_total", "Events that were stored through the API.", counters.events);
  to.add("log_bytes_total", "Bytes of logs that were stored, before compression.", counters.log_bytes);
  to.describe("verdicts_total", "Verdicts that were given or revised.");
  for (const auto label : {Label::introduced, Label::unknown, Label::upstream, Label::flaky}) {
    to.labelled("verdict", name_of(label), counters.verdicts.at(static_cast<std::size_t>(label)));
  }
  to.describe("refusals_total", "Requests that were refused, by HTTP status.");
  for (std::size_t status = 0; status < counters.refusals.size(); ++status) {
    // A series that starts at 1 has no rate, so those that alerts use start at 0.
    const bool usual = std::ranges::count(std::to_array<std::size_t>({400, 401, 403, 413, 429, 500, 503}), status) > 0;
    const std::int64_t count = counters.refusals.at(status);
    if (usual || count > 0) to.labelled("status", std::to_string(status), count);
  }
}

void add_store(Exposition& to, const Context& context) {
  const auto& path = context.config.db;
  std::error_code error;
  const auto disk = fs::space(path, error);
  const bool writable = context.service != nullptr && context.service->writer().status().fault.empty();
  to.add("store_writable", "1, or 0 while the store takes no writes or is damaged.", writable && !is_damaged(path));
  to.add("store_damaged", "1 once a damaged page of the store has been found.", is_damaged(path));
  to.add("failed_writes_total", "Transactions that failed because the store took no writes.", counters.failed_writes);
  to.add("store_bytes", "The store's size, without its write-ahead log.", size_on_disk(path));
  to.add("store_wal_bytes", "The size of the store's write-ahead log.", size_on_disk(path + "-wal"));
  to.add("store_limit_bytes", "The size to which the store is pruned.", context.config.retention.max_bytes());
  to.add("disk_free_bytes", "The room that is left on the store's disk.", error ? 0 : disk.available);
  to.add("pruned_logs_total", "Logs whose text was pruned.", counters.pruned_logs);
  to.add("pruned_runs_total", "Runs that were pruned.", counters.pruned_runs);
}

void add_fleet(Exposition& to, const FleetStatus& status) {
  const auto by_stream = [&](std::string_view name, std::string_view help, const auto& values, auto number_of) {
    to.describe(name, help);
    for (const auto channel : channels) {
      to.labelled("stream", name_of(channel), number_of(values.at(static_cast<std::size_t>(channel))));
    }
  };
  to.add("fleet_link_up", "1, or 0 while the link has a problem.", status.link.problem.empty());
  by_stream("fleet_outbox", "Facts and logs that have yet to be sent.", status.outbox, std::mem_fn(&Unsent::count));
  if (status.role != FleetRole::hub) return;
  if (status.link.behind) to.add("fleet_behind", "Facts that this hub has yet to read.", *status.link.behind);
  by_stream("fleet_missed_total", "Messages that were dropped before this hub saw them.", status.streams,
            [](const StreamProgress& stream) { return stream.missed.count; });
  by_stream("fleet_dropped_total", "Facts and logs that their senders had no room to keep.", status.streams,
            [](const StreamProgress& stream) { return stream.dropped.count; });
  by_stream("fleet_replaced_total", "Times that a stream was made anew, or lost its end.", status.streams,
            [](const StreamProgress& stream) { return stream.replaced.count; });
  to.add("fleet_up_to_date", "1, or 0 while this hub is cut off or behind.", status.outdated.empty());
  to.add("fleet_gaps", "Gaps in this hub's facts that no operator has accepted.", status.missing.size());
  by_stream("fleet_set_aside_total", "Messages that could not be used.", status.streams,
            [](const StreamProgress& stream) { return stream.set_aside.count; });
}

/// The series that need a read of the store, which are left out if it is damaged.
void add_stored(Exposition& to, const Context& context) try {
  to.add("growing_logs", "Logs that are being followed or uploaded.", growing_logs(context.db).size());
  if (context.membership != nullptr && context.config.fleet.role != FleetRole::none) {
    add_fleet(to, fleet_status(context.db, *context.service, *context.membership));
  }
} catch (const std::exception&) {
  if (!is_damaged(context.config.db)) throw;
}

/// Fails if another hub should be asked. Facts that a host dropped are missing from all alike, so those only warn.
Response hub_health(const Request& request, const Context& context) {
  if (const auto why = context.membership->why_outdated(); !why.empty()) {
    const auto cause = context.membership->link().problem;
    return problem(503, request.rights.anonymous || cause.empty() ? why : why + ": " + cause);
  }
  boost::json::object health{{"status", "ok"}};
  for (const auto& missing : load_missing_facts(context.db)) {
    if (!is_recent(missing)) continue;
    // Anyone may ask here, so no repository is named.
    const auto why = describe({.cause = missing.cause, .until = missing.until});
    if (missing.cause != MissingFacts::Cause::dropped) return problem(503, why);
    health.emplace("warning", why);
  }
  return {.json = std::move(health)};
}

}  // namespace

Response get_metrics(const Request& /*request*/, Context& context) {
  Exposition page;
  add_work(page, context);
  add_stored(page, context);
  add_store(page, context);
  return {.text = page.take(), .type = "text/plain; version=0.0.4; charset=utf-8"};
}

Response get_health(const Request& request, Context& context) {
  if (context.service != nullptr && context.service->writer().is_stuck()) return problem(503, "the writer is stuck");
  if (is_damaged(context.config.db)) return problem(503, fmt::format("the store is damaged. {}", how_to_restore));
  const auto fault = context.service != nullptr ? context.service->writer().status().fault : context.fault;
  // The cause names a path, and anyone may ask here.
  if (!fault.empty()) return problem(503, request.rights.anonymous ? "the store cannot be written" : fault);
  if (context.config.fleet.role == FleetRole::hub && context.membership != nullptr) return hub_health(request, context);
  return {.json = {{"status", "ok"}}};
}

}  // namespace redcause
