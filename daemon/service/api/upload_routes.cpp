#include <fmt/core.h>

#include "base/error.hpp"
#include "service/api/routes.hpp"
#include "service/engine/redact_fact.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

/// One thread reads every growing log, so each gets only a short turn.
constexpr std::size_t max_chunk_bytes = std::size_t{8} << 20U;
constexpr std::size_t max_part_bytes = 200;

Chunk chunk_in(const Request& request, const PatternCatalog& patterns) {
  auto event = parse_sent_event(request.required_text("event"), request.sender);
  redact_fact(event.fact, patterns);
  auto* run = std::get_if<Run>(&event.fact);
  if (run == nullptr || event.log || !event.junit.empty()) throw InputError{"expected a run event without a log"};
  request.rights.require(run->repo);
  return {.run = std::move(*run),
          .sender = request.sender,
          .holder = request.rights.holder,
          .part = printable(request.required_text("part"), max_part_bytes),
          .offset = request.number("offset"),
          .bytes = request.body,
          .step = request.number("step") != 0,
          .done = request.number("done") != 0,
          .cut = request.number("cut") != 0};
}

}  // namespace

Response post_log(const Request& request, Context& context) {
  if (context.follower == nullptr) throw InputError{"only a daemon takes a growing log"};
  if (request.body.size() > max_chunk_bytes) {
    return problem(413, fmt::format("send at most {} MiB of a log at a time", max_chunk_bytes >> 20U));
  }
  const auto chunk = chunk_in(request, *context.service->patterns());
  if (!is_trusted(request.sender)) {
    context.service->allowances().spend(chunk.holder,
                                        std::ssize(chunk.bytes) + (chunk.offset == 0 ? Allowances::event_bytes : 0),
                                        context.config.job_mib_per_day);
  }
  std::optional<Uploads::Receipt> receipt;
  context.follower->perform([&](Uploads& uploads) { receipt = uploads.take(chunk); });
  const auto& [offset, done, busy, writes] = receipt.value();
  if (busy) return problem(409, "an earlier step of the run is still being uploaded");
  if (done || chunk.run.ended()) {
    writes.wait();
    writes.check();
  }
  boost::json::object answer{{"offset", offset}, {"done", done}, {"verdict", nullptr}};
  // A fleet's host knows only its own jobs, so the verdict is the hub's to give.
  if (done && chunk.run.failed() && context.config.fleet.role != FleetRole::host) {
    const Transaction snapshot{context.db};
    const auto key = find_run(context.db, chunk.run.repo, chunk.run.id);
    // A job may not read, so it is told only of its own report.
    const bool may_see = key && (is_trusted(request.sender) || !load_run(context.db, *key).value().facts.trusted());
    if (may_see && load_verdict(context.db, *key)) answer["verdict"] = VerdictWriter{context.db}.json(*key);
  }
  return {.json = std::move(answer)};
}

}  // namespace redcause
