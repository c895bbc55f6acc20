#include "views/explanation.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "store/facts.hpp"
#include "store/judgements.hpp"
#include "views/failure_json.hpp"
#include "views/verdict_json.hpp"

namespace redcause {

namespace json = boost::json;

StoredRun named_run(Database& db, const std::string& repo, const std::string& id) {
  std::vector<std::string> holders;
  std::optional<StoredRun> found;
  for (const auto& each : repo.empty() ? repositories(db) : std::vector{repo}) {
    const auto key = find_run(db, each, id);
    if (!key) continue;
    holders.push_back(each);
    found = load_run(db, *key);
  }
  if (!found)
    throw NotFound{
        fmt::format("there is no run \"{}\"{}", printable(id), repo.empty() ? "" : " in " + printable(repo))};
  if (holders.size() > 1) {
    throw InputError{
        fmt::format("several repositories have a run \"{}\"; name one of {}", printable(id), join(holders, ", "))};
  }
  return std::move(*found);
}

json::object explanation_json(Database& db, const StoredRun& stored) {
  const auto verdict = load_verdict(db, stored.facts.key);
  auto object = verdict ? VerdictWriter{db}.json(stored, *verdict) : run_json(stored);
  object.emplace("verdict", nullptr);
  for (std::size_t i = 0; verdict && i < verdict->failures.size(); ++i) {
    auto& weights = object["failures"].at(i).as_object()["weights"].emplace_array();
    for (const auto& [name, text, factors] : verdict->failures[i].decision.weights) {
      weights.push_back(json::object{{"name", name},
                                     {"text", text},
                                     {"change", factors.change},
                                     {"trunk", factors.trunk},
                                     {"environment", factors.environment},
                                     {"chance", factors.chance}});
    }
  }
  json::object runs;
  for (const auto& [failure, decision] : verdict.value_or(Verdict{}).failures) {
    for (const auto& id : decision.evidence) {
      const auto key = find_run(db, stored.run.repo, id);
      const auto other = key ? load_run(db, *key) : std::nullopt;
      if (!other) continue;
      auto& alike =
          runs.emplace(id, run_json(*other)).first->value().as_object().emplace("shares", json::array{}).first->value();
      if (std::ranges::count(other->facts.failure_keys, identity_of(failure, stored.run.repo), &FailureKey::identity) >
          0) {
        alike.as_array().emplace_back(signature_text(failure));
      }
    }
  }
  object["runs"] = std::move(runs);
  return object;
}

}  // namespace redcause
