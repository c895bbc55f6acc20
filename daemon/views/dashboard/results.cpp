#include "views/dashboard/results.hpp"

#include <algorithm>

#include "store/judgements.hpp"
#include "store/verdict_lists.hpp"
#include "views/failure_json.hpp"
#include "views/verdict_json.hpp"

namespace redcause {

namespace json = boost::json;

json::object result_json(Database& db, RunKey run) {
  const auto [id, job, attempt, conclusion, label] = load_result(db, run);
  json::object object(5);
  object["run"] = id;
  object["job"] = job;
  object["attempt"] = attempt;
  object["result"] = label ? name_of(*label) : conclusion ? name_of(*conclusion) : "running";
  return object;
}

json::object summary_json(Database& db, RunKey run) {
  const auto stored = load_run(db, run).value();
  const auto verdict = load_verdict(db, run).value_or(Verdict{});
  const auto& failures = verdict.failures;
  auto object = run_json(stored);
  object["result"] = result_json(db, run).at("result");
  object["runner"] = or_null(stored.run.runner);
  object["failures"] = failures.size();
  object["failure"] = nullptr;
  if (failures.empty()) return object;
  const auto deciding = std::ranges::find(failures, verdict.decision.label,
                                          [](const JudgedFailure& judged) { return judged.decision.label; });
  object["failure"] = failure_json((deciding != failures.end() ? *deciding : failures.front()).failure);
  return object;
}

}  // namespace redcause
