#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "model/event_json.hpp"
#include "service/api/routes.hpp"
#include "service/engine/redact_fact.hpp"
#include "store/facts.hpp"
#include "store/reports.hpp"
#include "views/failure_json.hpp"
#include "views/flake_records.hpp"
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

/// One target has one ruling, so those that this replaces are withdrawn with it.
void record(Engine& engine, const Ruling& ruling) {
  for (auto other : ruling.withdrawn ? std::vector<Ruling>{} : rulings_replaced_by(engine.db(), ruling)) {
    if (other.id == ruling.id) continue;
    other.withdrawn = true;
    other.time = std::max(ruling.time, other.time + 1);
    other.by = ruling.by;
    other.why = fmt::format("replaced by ruling {}", ruling.id);
    other.source = ruling.source;
    engine.add({other});
  }
  engine.add({ruling});
}

bool has_expired(const Ruling& ruling) {
  return ruling.kind != RulingKind::overrule && ruling.expires_at != 0 && ruling.expires_at < now();
}

/// A ruling may be for past runs only, but then it must have some, and must not end one that holds.
void refuse_if_too_late(Database& db, const Ruling& ruling, const json::object& preview) {
  if (!has_expired(ruling)) return;
  const auto past = fmt::format("the ruling would have expired on {}", rfc3339(ruling.expires_at).substr(0, 10));
  for (const auto& other : rulings_replaced_by(db, ruling)) {
    if (!has_expired(other))
      throw InputError{fmt::format("{}, but ruling {} still holds: withdraw that to end it", past, other.id)};
  }
  if (preview.at("concerns") == 0) throw InputError{past + ", before any run that it is about"};
}

/// The `flake` rulings that this one ends, if it marks their test as fixed.
json::array rulings_ended_by(Database& db, const Ruling& ruling, int cap) {
  json::array ended;
  if (ruling.kind != RulingKind::fixed) return ended;
  FlakeRecords records{db, ruling.repo, cap};
  for (const auto& other : load_rulings(db, ruling.repo)) {
    if (other.kind == RulingKind::flake && in_force(other) && !has_expired(other) && other.time <= ruling.time &&
        records.flake_of(other) == records.flake_of(ruling) && !records.has_ended(other))
      ended.push_back(event_json(other));
  }
  return ended;
}

bool waits_for_a_place(Database& db, const Ruling& ruling, int cap) {
  if (ruling.kind != RulingKind::flake) return false;
  FlakeRecords records{db, ruling.repo, cap};
  const auto* quarantine = records.quarantine_of(records.flake_of(ruling));
  return quarantine != nullptr && quarantine->state == QuarantineState::waiting;
}

json::object try_out(const Ruling& ruling, Context& context) {
  if (!context.fault.empty()) throw StoreError{context.fault};
  const auto cap = context.config.judge.max_quarantined;
  refuse_if_groundless(context.db, ruling, cap);
  const auto& own = context.config.repo(ruling.repo);
  const GateRules rules{own.required_jobs, own.summary_jobs, own.accept_likely_excuses};
  Standing after;
  bool waits = false;
  const auto note_and_undo = [&](Engine& engine, const Engine::Changes& changes) {
    std::vector<std::int64_t> pulls;
    pulls.reserve(changes.pulls.size());
    for (const auto& [repo, pr] : changes.pulls) pulls.push_back(pr);
    after = standing_of(engine.db(), ruling.repo, rules, changes.verdicts, pulls);
    waits = waits_for_a_place(engine.db(), ruling, cap);
    return false;
  };
  context.service->writer().write_alone([&](Engine& engine) { record(engine, ruling); }, note_and_undo);
  auto preview = preview_json(context.db, ruling, rules, after);
  refuse_if_too_late(context.db, ruling, preview);
  preview["ends"] = rulings_ended_by(context.db, ruling, cap);
  preview["waits"] = waits;
  return preview;
}

/// Who made a ruling and why, since its withdrawal has its own `by` and `why`.
json::value ruled_before(Database& db, const Ruling& withdrawn) {
  const auto reports = load_ruling_reports(db, withdrawn.repo, withdrawn.id);
  const auto made = std::ranges::find_if(reports, [](const Ruling& one) { return in_force(one); });
  if (made == reports.end()) return nullptr;
  return json::object{{"by", made->by}, {"why", made->why}, {"time", rfc3339(made->time)}};
}

}  // namespace

Response get_rulings(const Request& request, Context& context) {
  json::array listed;
  const auto wanted = request.text("repo");
  const auto repos = wanted.empty() ? repositories_with_rulings(context.db) : std::vector{wanted};
  for (const auto& repo : repos) {
    FlakeRecords records{context.db, repo, context.config.judge.max_quarantined};
    for (const auto& ruling : load_rulings(context.db, repo)) {
      auto object = event_json(ruling);
      object["state"] = ruling.withdrawn            ? "withdrawn"
                        : !in_force(ruling)         ? "unconfirmed"
                        : has_expired(ruling)       ? "expired"
                        : records.has_ended(ruling) ? "ended"
                                                    : "active";
      if (ruling.withdrawn) object["ruled"] = ruled_before(context.db, ruling);
      if (const auto failure = request.text("named") == "true" ? failure_ruled_on(context.db, ruling) : std::nullopt)
        object["failure"] = failure_json(*failure);
      listed.push_back(std::move(object));
    }
  }
  return page("rulings", std::move(listed), 0);
}

Response preview_ruling(const Request& request, Context& context) {
  return {.json = try_out(ruling_in(request.required_text("event"), request, context), context)};
}

Response post_ruling(const Request& request, Context& context) {
  const auto ruling = ruling_in(request.body, request, context);
  if (ruling.kind != RulingKind::overrule && ruling.source != Trust::operator_) {
    return problem(403, "only an operator may rule on more than one run");
  }
  auto preview = ruling.withdrawn ? json::object{} : try_out(ruling, context);
  context.service->writer().write([&](Engine& engine) { record(engine, ruling); });
  return {.json = std::move(preview)};
}

}  // namespace redcause
