#include "views/dashboard/results.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "store/judgements.hpp"
#include "store/report_period.hpp"
#include "views/failure_json.hpp"
#include "views/verdict_json.hpp"

namespace redcause {

json::object result_json(Database& db, RunKey run) {
  std::string_view id;
  std::string_view job;
  std::string_view label;
  std::int64_t attempt = 0;
  std::optional<Conclusion> conclusion;
  auto rows = db.query(
      "SELECT r.id, job, attempt, conclusion, iif(judged, (SELECT label FROM judgements WHERE run = key), '')"
      " FROM runs r WHERE key = ?",
      run);
  rows.next(id, job, attempt, conclusion, label);
  json::object object(5);
  object["run"] = id;
  object["job"] = job;
  object["attempt"] = attempt;
  object["result"] = !label.empty() ? label : conclusion ? name_of(*conclusion) : "running";
  return object;
}

json::object summary_json(Database& db, RunKey run) {
  const auto stored = load_run(db, run).value();
  const auto failures = load_verdict(db, run).value_or(Verdict{}).failures;
  auto object = run_json(stored);
  object["result"] = result_json(db, run).at("result");
  object["runner"] = or_null(stored.run.runner);
  object["failures"] = failures.size();
  object["failure"] = nullptr;
  if (failures.empty()) return object;
  object["failure"] = failure_json(failures.front().failure);
  return object;
}

std::vector<RunKey> recent_failures(Database& db, const std::string& repo, RunKey after, std::int64_t limit) {
  Time time = latest_plausible_time();
  std::string id;
  db.query("SELECT time, id FROM runs WHERE key = ?", after).next(time, id);
  return db.column<RunKey>(
      "SELECT run FROM judgements WHERE repo = ? AND label != '' AND (time, id) < (?, ?)"
      " ORDER BY time DESC, id DESC LIMIT ?",
      repo, time, id, limit);
}

std::vector<RunKey> failures_holding(Database& db, const std::string& repo, std::string_view text, std::int64_t limit) {
  constexpr int runs_searched = 5000;
  const auto wanted = lower(text);
  const auto quoted = json::serialize(json::value(wanted));
  const auto packed = quoted.substr(1, quoted.size() - 2);
  const auto holds = [&](const JudgedFailure& judged) {
    const auto& failure = judged.failure;
    return has(lower(failure.subject + '\n' + failure.message + '\n' + failure.text), wanted);
  };
  auto rows =
      db.query("SELECT run, verdict FROM judgements WHERE repo = ? AND label != '' ORDER BY time DESC, id DESC LIMIT ?",
               repo, runs_searched);
  std::vector<RunKey> found;
  RunKey run = 0;
  for (std::string_view verdict; std::ssize(found) < limit && rows.next(run, verdict);) {
    if (has(lower(verdict), packed) && std::ranges::any_of(unpack<Verdict>(verdict).failures, holds))
      found.push_back(run);
  }
  return found;
}

bool was_flake(Database& db, RunKey run, Hash identity) {
  return db.value<std::string>(
             "SELECT label FROM occurrences INDEXED BY occurrences_by_run WHERE run = ? AND identity = ?", run,
             identity) == name_of(Label::flaky);
}

}  // namespace redcause
