#include "views/dashboard/evidence.hpp"

#include <algorithm>
#include <map>

#include "store/judgements.hpp"
#include "store/quality.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// The failures of runs that may be witnesses, by their ids. A PR's own runs have none.
class Witnesses {
public:
  Witnesses(Database& db, const StoredRun& stored) : m_db{db}, m_stored{stored} {}

  /// Reveals only the matching failure of the other run, since anyone with a comment's link can open this.
  json::value of(const JudgedFailure& judged) {
    if (judged.decision.label == Label::introduced) return nullptr;
    const auto& repo = m_stored.run.repo;
    for (const auto& id : judged.decision.evidence) {
      const Failure* alike = nullptr;
      for (const auto& [other, decision] : failures_of(id)) {
        const bool is_likest = alike == nullptr || other.details == judged.failure.details;
        if (is_likest && identity_of(other, repo) == identity_of(judged.failure, repo)) alike = &other;
      }
      if (alike != nullptr) return json::object{{"run", id}, {"failure", failure_json(*alike)}};
    }
    return nullptr;
  }

private:
  const std::vector<JudgedFailure>& failures_of(const std::string& id) {
    const auto [entry, added] = m_failures.try_emplace(id);
    const auto key = added ? find_run(m_db, m_stored.run.repo, id) : std::nullopt;
    const auto other = key ? load_run(m_db, *key) : std::nullopt;
    if (other && (m_stored.facts.pr == 0 || other->facts.pr != m_stored.facts.pr))
      entry->second = load_verdict(m_db, *key).value_or(Verdict{}).failures;
    return entry->second;
  }

  Database& m_db;
  const StoredRun& m_stored;
  std::map<std::string, std::vector<JudgedFailure>> m_failures;
};

json::value experiment_json(const Run& run, const Failure& failure) {
  if (!run.experiments) return nullptr;
  const auto& results = run.experiments->results;
  const auto tried = std::ranges::find(results, experiment_key(failure), &Experiment::failure);
  if (tried == results.end()) return nullptr;
  return json::object{{"failed", tried->failed},           {"passed", tried->passed},
                      {"base_failed", tried->base_failed}, {"base_differed", tried->base_differed},
                      {"base_passed", tried->base_passed}, {"new_test", tried->new_test}};
}

}  // namespace

json::object evidence_json(Database& db, const StoredRun& stored) {
  Witnesses witnesses{db, stored};
  json::array failures;
  for (const auto& judged : load_verdict(db, stored.facts.key).value_or(Verdict{}).failures) {
    failures.push_back(json::object{{"signature", signature_text(judged.failure)},
                                    {"witness", witnesses.of(judged)},
                                    {"experiment", experiment_json(stored.run, judged.failure)}});
  }
  return {{"first_verdict", or_null(first_verdict_of(db, stored.facts.key))}, {"failures", std::move(failures)}};
}

}  // namespace redcause
