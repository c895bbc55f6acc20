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

json::object summary_json(Database& db, RunKey run, std::string_view text) {
  const auto stored = load_run(db, run).value();
  const auto verdict = load_verdict(db, run).value_or(Verdict{});
  const auto& failures = verdict.failures;
  auto object = run_json(stored);
  object["result"] = result_json(db, run).at("result");
  if (!failures.empty()) object["proven"] = verdict.decision.proven;
  object["runner"] = or_null(stored.run.runner);
  object["failures"] = failures.size();
  object["failure"] = nullptr;
  if (failures.empty()) return object;
  const auto fitness = [&](const JudgedFailure& judged) -> std::ptrdiff_t {
    if (!text.empty()) return lines_held(judged.failure, text);
    return judged.decision.label == verdict.decision.label ? 1 : 0;
  };
  object["failure"] = failure_json(std::ranges::max_element(failures, {}, fitness)->failure);
  return object;
}

}  // namespace redcause
