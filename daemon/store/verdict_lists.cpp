#include "store/verdict_lists.hpp"

#include <algorithm>

#include <fmt/core.h>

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

std::vector<RunKey> recent_failures(Database& db, const std::string& repo, RunKey after, std::int64_t limit,
                                    const Revision& revision) {
  Time time = latest_plausible_time();
  std::string id;
  db.query("SELECT time, id FROM runs WHERE key = ?", after).next(time, id);
  if (!(revision.first + revision.now + revision.by).empty()) {
    return db.column<RunKey>(
        "SELECT j.run FROM judgements j CROSS JOIN outcomes o ON o.run = j.run WHERE j.repo = ? AND j.label != ''"
        " AND (time, id) < (?, ?) AND ? IN ('', first) AND ? IN ('', o.label) AND first != o.label"
        " AND ? IN ('', iif(overruled, 'ruling', 'evidence')) ORDER BY time DESC, id DESC LIMIT ?",
        repo, time, id, revision.first, revision.now, revision.by, limit);
  }
  return db.column<RunKey>(
      "SELECT run FROM judgements WHERE repo = ? AND label != '' AND (time, id) < (?, ?)"
      " ORDER BY time DESC, id DESC LIMIT ?",
      repo, time, id, limit);
}

std::ptrdiff_t lines_held(const Failure& failure, std::string_view text) {
  const auto own = lower(fmt::format("{0} {1}\n{0}: {1}\n{2}", failure.subject, failure.message, failure.text));
  const auto context = lower(failure.excerpt.text);
  const auto wanted = lower(text);
  const auto lines = split(wanted, "\n");
  if (!std::ranges::all_of(lines, [&](auto line) { return has(own, line) || has(context, line); })) return 0;
  return std::ranges::count_if(lines, [&](auto line) { return has(own, line); });
}

std::vector<RunKey> failures_holding(Database& db, const std::string& repo, std::string_view text, std::int64_t limit) {
  constexpr int runs_searched = 5000;
  // Only verdicts that have the text's longest word are unpacked.
  const auto wanted = lower(text);
  const auto words = split(wanted, " :\n");
  const auto quoted = json::serialize(
      json::value(words.empty() ? "" : std::ranges::max(words, {}, [](auto word) { return word.size(); })));
  const auto packed = quoted.substr(1, quoted.size() - 2);
  const auto holds = [&](const JudgedFailure& judged) { return lines_held(judged.failure, text) > 0; };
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
