#include "embedded_api.hpp"
#include "service/api/fleet_doctor.hpp"
#include "service/api/routes.hpp"

namespace redcause {

namespace json = boost::json;

Response get_openapi(const Request& /*request*/, Context& /*context*/) {
  return {.text = std::string{find_embedded(embedded_api(), "openapi.json")}, .type = "application/json"};
}

Response get_doctor(const Request& request, Context& context) {
  const auto& rights = request.rights;
  json::array findings;
  if (rights.reads) {
    // A reader of some repositories learns nothing of the others, or of the host.
    const bool sees_all = rights.covers_all() && !rights.anonymous;
    auto found = sees_all ? examine_host(context.config) : std::vector<Finding>{};
    if (sees_all && context.membership != nullptr) {
      examine_fleet(fleet_status(context.db, *context.service, *context.membership), found);
    }
    // A fleet's host rightly lacks most of the history.
    if (context.config.fleet.role != FleetRole::host) {
      if (sees_all) examine_trust(context.db, context.config, found);
      examine_history(context.db, [&](std::string_view repo) { return rights.covers(repo); }, found);
    }
    for (const auto& finding : found) findings.push_back(finding_json(finding));
  }
  json::object sender{{"holder", rights.holder},
                      {"reads", rights.reads},
                      {"source", rights.writes ? json::value(name_of(request.sender)) : json::value{}},
                      {"repos", json::array(rights.repos.begin(), rights.repos.end())}};
  return {.json = {{"sender", std::move(sender)}, {"findings", std::move(findings)}}};
}

}  // namespace redcause
