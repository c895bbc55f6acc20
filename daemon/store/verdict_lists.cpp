#include "store/verdict_lists.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "base/text.hpp"
#include "store/report_period.hpp"

namespace redcause {

std::optional<RunOrder> order_of(Database& db, RunKey run) {
  RunOrder order;
  auto rows = db.query("SELECT repo, time, id FROM runs WHERE key = ?", run);
  return rows.next(order.repo, order.time, order.id) ? std::optional{order} : std::nullopt;
}

RunResult load_result(Database& db, RunKey run) {
  RunResult result;
  std::string label;
  db.query(
        "SELECT r.id, job, attempt, conclusion, iif(judged, (SELECT label FROM judgements WHERE run = key), '')"
        " FROM runs r WHERE key = ?",
        run)
      .next(result.id, result.job, result.attempt, result.conclusion, label);
  result.verdict = enum_named<Label>(label);
  return result;
}

std::vector<RunKey> verdicts_after(Database& db, const RunOrder& from, std::int64_t pr, std::int64_t limit) {
  if (pr == 0) {
    return db.column<RunKey>(
        "SELECT run FROM judgements WHERE repo = ? AND label != '' AND (time, id) > (?, ?) ORDER BY time, id LIMIT ?",
        from.repo, from.time, from.id, limit);
  }
  return db.column<RunKey>(
      "SELECT run FROM judgements INDEXED BY verdicts_by_pr WHERE repo = ? AND pr = ? AND label != '' AND pr != 0"
      " AND (time, id) > (?, ?) ORDER BY time, id LIMIT ?",
      from.repo, pr, from.time, from.id, limit);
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

std::vector<RunKey> opaque_failures_since(Database& db, std::string_view repo, Time since) {
  return db.column<RunKey>(
      "SELECT run FROM judgements WHERE repo = ? AND label != '' AND time BETWEEN ? AND ?"
      " AND instr(verdict, '\"opaque\"') ORDER BY time, id",
      repo, since, latest_plausible_time());
}

}  // namespace redcause
