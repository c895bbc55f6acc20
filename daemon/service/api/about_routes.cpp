#include "embedded_api.hpp"
#include "service/api/fleet_doctor.hpp"
#include "service/api/routes.hpp"
#include "store/damage.hpp"

namespace redcause {

namespace json = boost::json;

namespace {

void examine_store(const Request& request, Context& context, bool sees_all, std::vector<Finding>& found) {
  auto& db = context.db;
  if (sees_all) {
    examine_fleet(context.membership != nullptr ? fleet_status(db, *context.service, *context.membership)
                                                : fleet_status(db, context.config),
                  found);
  }
  // A fleet's host rightly lacks most of the history.
  if (fleet_role(db, context.config) == FleetRole::host) return;
  if (sees_all) examine_trust(db, context.config, found);
  examine_history(db, [&](std::string_view repo) { return request.rights.covers(repo); }, found);
}

/// What the store says means little if it is damaged, and reading it may fail.
void examine_store_unless_damaged(const Request& request, Context& context, bool sees_all,
                                  std::vector<Finding>& found) {
  const auto& path = context.config.db;
  try {
    if (sees_all) look_for_damage(path);
    if (!is_damaged(path)) examine_store(request, context, sees_all, found);
  } catch (const std::exception&) {
    if (!is_damaged(path)) throw;
  }
  if (is_damaged(path)) found.push_back({"damaged", "the store is damaged", std::string{how_to_restore}});
}

}  // namespace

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
    examine_store_unless_damaged(request, context, sees_all, found);
    const auto fault = context.service != nullptr ? context.service->writer().status().fault : context.fault;
    if (sees_all && !fault.empty()) {
      found.push_back({"unwritable", fault, "Free some space, or let the daemon's user write the store's files."});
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
