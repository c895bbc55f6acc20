#include "service/api/route_rights.hpp"

#include "service/api/routes.hpp"
#include "service/fleet/completeness.hpp"
#include "store/facts.hpp"
#include "store/runs.hpp"

namespace redcause {
namespace {

const Route* route_for(const Request& request) {
  const std::string_view method = reads(request) ? std::string_view{"GET"} : request.method;
  const auto all = routes();
  const auto found =
      std::ranges::find_if(all, [&](const Route& one) { return one.method == method && one.path == request.path; });
  return found == all.end() ? nullptr : &*found;
}

[[noreturn]] void refuse_link(const Request& request) {
  request.rights.refuse("see more than the link's own PR");
}

void check_rights(const Request& request, Scope scope, Trust least) {
  const auto& rights = request.rights;
  if (scope == Scope::nothing) return;
  if (rights.linked_pr != 0) {
    if (scope == Scope::named_run || (scope == Scope::named_pull && request.number("pr") == rights.linked_pr)) return;
    refuse_link(request);
  }
  if (!(reads(request) ? rights.reads : rights.writes)) rights.refuse(reads(request) ? "read" : "write");
  if (request.sender < least) rights.refuse("do that; see trusted_users and [[token]] in the configuration");
  if (scope == Scope::checked || rights.covers_all()) return;
  if (scope == Scope::all_repos) rights.refuse("use a route that covers every repository");
  if (request.text("repo").empty()) rights.refuse("leave out the parameter \"repo\"");
  rights.require(request.text("repo"));
}

}  // namespace

bool reads(const Request& request) {
  return request.method == "GET" || request.method == "HEAD";
}

bool is_for_links(const Request& request) {
  const auto* route = route_for(request);
  return route != nullptr && (route->scope == Scope::named_pull || route->scope == Scope::named_run);
}

void admit(const Request& request) {
  if (const auto* route = route_for(request)) {
    check_rights(request, route->scope, route->least);
  } else if (reads(request) && request.path == "/v1/stream") {
    check_rights(request, request.text("repo").empty() ? Scope::checked : Scope::named_repo, Trust::job);
  } else if (!reads(request) && !request.rights.writes) {
    request.rights.refuse("write");
  }
}

bool is_within_link(const Request& request, Database& db, const StoredRun& stored) {
  const auto pr = request.rights.linked_pr;
  if (pr == 0) return true;
  // The PR's own job could claim any run for it, so all who have reported the run must agree.
  const auto agrees = [&](const Run& report) {
    if (report.source < stored.reports.front().source) return true;
    const auto change = report.pr == 0 ? find_change(db, report.repo, pr, report.commit) : std::nullopt;
    return report.pr == pr || (change && is_trusted(change->source));
  };
  return stored.facts.pr == pr && std::ranges::all_of(stored.reports, agrees);
}

void refuse_unlinked_run(const Request& request, Database& db) {
  if (request.rights.linked_pr == 0) return;
  const auto key = find_run(db, request.text("repo"), request.text("id"));
  const auto stored = key ? load_run(db, *key) : std::nullopt;
  if (!stored || !is_within_link(request, db, *stored)) refuse_link(request);
}

Pull requested_pull(const Request& request, const Context& context) {
  const auto repo = request.required_text("repo");
  const auto& own = context.config.repo(repo);
  const GateRules rules{own.required_jobs, own.summary_jobs, own.accept_likely_excuses};
  auto pull = load_pull(context.db, repo, request.required_number("pr"), rules);
  if (const auto queued = request.text("queued"); !queued.empty()) {
    if (request.rights.linked_pr != 0) refuse_link(request);
    pull = load_queued_pull(context.db, pull, queued, rules);
  }
  allow_for_missing_results(context.db, fleet_role(context.db, context.config), context.membership, pull);
  std::erase_if(pull.jobs, [&](const auto& job) { return !is_within_link(request, context.db, job.stored); });
  return pull;
}

}  // namespace redcause
