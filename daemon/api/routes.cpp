#include "api/routes.hpp"

#include <fmt/core.h>

namespace redcause {
namespace {

Response post_events(const Request& request, Context& context) {
  return {.json = {{"stored", context.service->add_events(request.body, request.sender)}}};
}

Response get_health(const Request& /*request*/, Context& context) {
  if (context.service != nullptr && context.service->writer().is_stuck()) return problem(503, "the writer is stuck");
  return {.json = {{"status", "ok"}}};
}

const auto table = std::to_array<Route>({
    {"POST", "/v1/events", post_events},
    {"GET", "/v1/verdicts", get_verdicts},
    {"GET", "/v1/run", get_run},
    {"GET", "/v1/pr", get_pull},
    {"GET", "/v1/comment", get_comment},
    {"GET", "/v1/windows", get_windows},
    {"GET", "/v1/flaky", get_flaky},
    {"GET", "/v1/viable", get_viable},
    {"GET", "/v1/rulings", get_rulings},
    {"GET", "/v1/rulings/preview", preview_ruling},
    {"POST", "/v1/rulings", post_ruling, Source::forge},
    {"POST", "/v1/reclassify", post_reclassify, Source::operator_},
    {"GET", "/v1/search", get_search, Source::forge},
    {"GET", "/v1/opaque", get_opaque},
    {"GET", "/healthz", get_health},
});

}  // namespace

std::span<const Route> routes() {
  return table;
}

Response answer(const Request& request, Context& context) try {
  std::vector<std::string> methods;
  for (const auto& route : table) {
    if (route.path != request.path) continue;
    methods.emplace_back(route.method);
    if (route.method != request.method) continue;
    if (request.sender < route.least)
      return problem(403, "this user may not do that; see trusted_users in the configuration");
    std::optional<Transaction> snapshot;
    if (route.method == "GET") snapshot.emplace(context.db);
    return route.answer(request, context);
  }
  if (methods.empty()) return problem(404, fmt::format("there is no route {}", request.path));
  auto refusal = problem(405, fmt::format("{} takes {}, not {}", request.path, join(methods, " or "), request.method));
  refusal.headers["Allow"] = join(methods, ", ");
  return refusal;
} catch (const std::exception&) {
  return problem_from_exception();
}

}  // namespace redcause
