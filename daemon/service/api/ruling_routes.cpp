#include <boost/json/serialize.hpp>

#include "base/error.hpp"
#include "model/event_json.hpp"
#include "service/api/routes.hpp"
#include "service/engine/redact_fact.hpp"
#include "store/facts.hpp"
#include "store/reports.hpp"
#include "views/ruling_preview.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

Ruling ruling_in(std::string_view text, const Request& request, const Context& context) {
  auto event = parse_event(text, request.sender);
  if (context.service != nullptr) redact_fact(event.fact, *context.service->patterns());
  auto* ruling = std::get_if<Ruling>(&event.fact);
  if (ruling == nullptr) throw InputError{"expected an event of the type \"annotation\""};
  request.rights.require(ruling->repo);
  return std::move(*ruling);
}

}  // namespace

Response get_rulings(const Request& request, Context& context) {
  json::array listed;
  const auto wanted = request.text("repo");
  const auto repos = wanted.empty() ? repositories_with_rulings(context.db) : std::vector{wanted};
  for (const auto& repo : repos) {
    for (const auto& ruling : load_rulings(context.db, repo)) {
      auto object = event_json(ruling);
      const bool expired = ruling.kind != RulingKind::overrule && ruling.expires_at != 0 && ruling.expires_at < now();
      object["state"] = ruling.withdrawn    ? "withdrawn"
                        : !in_force(ruling) ? "unconfirmed"
                        : expired           ? "expired"
                                            : "active";
      listed.push_back(std::move(object));
    }
  }
  return page("rulings", std::move(listed), 0);
}

Response preview_ruling(const Request& request, Context& context) {
  return {.json = preview_ruling(context.db, ruling_in(request.required_text("event"), request, context))};
}

Response post_ruling(const Request& request, Context& context) {
  const auto ruling = ruling_in(request.body, request, context);
  if (ruling.kind != RulingKind::overrule && ruling.source != Trust::operator_) {
    return problem(403, "only an operator may rule on more than one run");
  }
  auto preview = ruling.withdrawn ? json::object{} : preview_ruling(context.db, ruling);
  context.service->writer().write([&](Engine& engine) { engine.add({ruling}); });
  return {.json = std::move(preview)};
}

}  // namespace redcause
