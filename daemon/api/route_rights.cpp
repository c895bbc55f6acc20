#include "api/route_rights.hpp"

#include "api/routes.hpp"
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

void check_rights(const Request& request, Scope scope, Source least) {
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
    check_rights(request, request.text("repo").empty() ? Scope::checked : Scope::named_repo, Source::job);
  } else if (!reads(request) && !request.rights.writes) {
    request.rights.refuse("write");
  }
}

void refuse_unlinked_run(const Request& request, Database& db) {
  const auto pr = request.rights.linked_pr;
  if (pr == 0) return;
  const auto repo = request.text("repo");
  const auto key = find_run(db, repo, request.text("id"));
  const auto stored = key ? load_run(db, *key) : std::nullopt;
  // The PR's own job could claim any run for it, so all who have reported the run must agree.
  const auto agrees = [&](const Run& report) {
    const auto change = report.pr == 0 ? find_change(db, repo, pr, report.commit) : std::nullopt;
    return report.pr == pr || (change && is_trusted(change->source));
  };
  const auto best = stored ? stored->reports.front().source : Source::job;
  if (!stored || stored->facts.pr != pr || !std::ranges::all_of(stored->reports, [&](const Run& report) {
        return report.source < best || agrees(report);
      })) {
    refuse_link(request);
  }
}

}  // namespace redcause
