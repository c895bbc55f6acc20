#include "service/api/routes.hpp"

#include <fmt/core.h>

#include "service/api/dashboard_routes.hpp"
#include "service/api/fleet_routes.hpp"
#include "service/api/owner_routes.hpp"
#include "service/api/route_rights.hpp"
#include "store/rescans.hpp"

namespace redcause {
namespace {

Response post_events(const Request& request, Context& context) {
  const auto spend = [&](std::int64_t bytes) {
    if (is_trusted(request.sender)) return;
    context.service->allowances().spend(request.rights.holder, bytes, context.config.job_mib_per_day);
  };
  spend(std::ssize(request.body));
  const auto allow = [&](const std::string& repo) {
    request.rights.require(repo);
    spend(Allowances::event_bytes);
  };
  return {.json = {{"stored", context.service->add_events(request.body, request.sender, allow)}}};
}

const auto table = std::to_array<Route>({
    {"POST", "/v1/events", post_events, Trust::job, Scope::checked},
    {"POST", "/v1/log", post_log, Trust::job, Scope::checked},
    {"GET", "/v1/verdicts", get_verdicts, Trust::job, Scope::named_pull},
    {"GET", "/v1/run", get_run, Trust::job, Scope::named_run},
    {"GET", "/v1/pr", get_pull, Trust::job, Scope::named_pull},
    {"GET", "/v1/comment", get_comment, Trust::job, Scope::named_repo},
    {"GET", "/v1/windows", get_windows, Trust::job, Scope::named_repo},
    {"GET", "/v1/flaky", get_flaky, Trust::job, Scope::named_repo},
    {"GET", "/v1/owners", get_owners, Trust::job, Scope::named_repo},
    {"GET", "/v1/flake", get_flake, Trust::job, Scope::named_repo},
    {"GET", "/v1/quarantine", get_quarantine, Trust::job, Scope::named_repo},
    {"GET", "/v1/viable", get_viable, Trust::job, Scope::named_repo},
    {"GET", "/v1/rulings", get_rulings, Trust::job, Scope::named_repo},
    {"GET", "/v1/rulings/preview", preview_ruling, Trust::forge, Scope::checked},
    {"POST", "/v1/rulings", post_ruling, Trust::forge, Scope::checked},
    {"POST", "/v1/reclassify", post_reclassify, Trust::operator_},
    {"GET", "/v1/search", get_search, Trust::forge, Scope::named_repo},
    {"GET", "/v1/opaque", get_opaque, Trust::job, Scope::named_repo},
    {"GET", "/v1/repos", get_repos, Trust::job, Scope::checked},
    {"GET", "/v1/trunk", get_trunk, Trust::job, Scope::named_repo},
    {"GET", "/v1/commit", get_commit, Trust::job, Scope::named_repo},
    {"GET", "/v1/evidence", get_evidence, Trust::job, Scope::named_run},
    {"GET", "/v1/strip", get_strip, Trust::job, Scope::named_run},
    {"GET", "/v1/recent", get_recent, Trust::job, Scope::named_repo},
    {"GET", "/v1/lines", get_lines, Trust::job, Scope::named_run},
    {"GET", "/v1/announced", get_announced, Trust::job, Scope::named_pull},
    {"GET", "/v1/failure", get_failure, Trust::job, Scope::named_repo},
    {"GET", "/v1/quality", get_quality, Trust::job, Scope::named_repo},
    {"GET", "/v1/timing", get_timing, Trust::job, Scope::named_run},
    {"GET", "/v1/baseline", get_baseline, Trust::job, Scope::named_repo},
    {"GET", "/v1/slow", get_slow, Trust::job, Scope::named_repo},
    {"GET", "/v1/slowed", get_slowed, Trust::job, Scope::named_pull},
    {"GET", "/v1/fleet", get_fleet},
    {"POST", "/v1/fleet/accept-gaps", post_accept_gaps, Trust::operator_},
    {"GET", "/v1/fleet/outbox", get_outbox, Trust::operator_},
    {"POST", "/v1/fleet/sent", post_sent, Trust::operator_},
    {"POST", "/v1/fleet/inbox", post_inbox, Trust::operator_},
    {"POST", "/v1/fleet/link", post_link_report, Trust::operator_},
    {"POST", "/v1/fleet/lease", post_lease, Trust::forge, Scope::named_repo},
    {"GET", "/v1/doctor", get_doctor, Trust::job, Scope::nothing},
    {"GET", "/openapi.json", get_openapi, Trust::job, Scope::nothing},
    {"GET", "/healthz", get_health, Trust::job, Scope::nothing},
    {"GET", "/metrics", get_metrics},
});

/// Whether the caller acts on the answer, and so must not see a reclassify half done.
bool wants_settled_verdicts(const Request& request) {
  return request.path == "/v1/comment" || request.path == "/v1/viable" || request.text("settled") == "true";
}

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
    admit(request);
    if (route.method != "GET" && !context.fault.empty()) throw StoreError{context.fault};
    std::optional<Transaction> snapshot;
    if (route.method == "GET") snapshot.emplace(context.db);
    if (route.scope == Scope::named_run) refuse_unlinked_run(request, context.db);
    if (wants_settled_verdicts(request) && is_reclassifying(context.db))
      return problem(503, "verdicts are being reclassified; ask again when that has ended");
    return route.answer(request, context);
  }
  if (auto file = dashboard_file(request)) return std::move(*file);
  if (methods.empty())
    return not_found_page(request).value_or(problem(404, fmt::format("there is no route {}", request.path)));
  auto refusal = problem(405, fmt::format("{} takes {}, not {}", request.path, join(methods, " or "), request.method));
  refusal.headers["Allow"] = join(methods, ", ");
  return refusal;
} catch (const std::exception&) {
  return problem_from_exception();
}

}  // namespace redcause
