#include "views/dashboard/quality.hpp"

#include <set>

#include "store/report_period.hpp"
#include "views/dashboard/results.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::size_t mistakes_listed = 50;

void add_to(json::object& counts, std::string_view name, std::int64_t runs) {
  auto& count = counts.emplace(name, 0).first->value();
  count = count.as_int64() + runs;
}

void add_tallies(Database& db, const std::string& repo, Time first_day, json::object& to) {
  std::map<Time, json::object> days;
  std::map<std::pair<std::string, std::string>, std::int64_t> moves;
  json::object totals{{"runs", 0}, {"opaque", 0}, {"revised", 0}, {"overruled", 0}};
  for_each_enumerator<Label>([&](Label, std::string_view name) { totals[name] = 0; });
  const auto blank = totals;

  auto rows = db.query(
      "SELECT day, first, label, opaque, overruled, runs FROM tallies WHERE repo = ? AND day BETWEEN ? AND ? AND runs "
      "> 0",
      repo, first_day, latest_plausible_time() / day);
  Time number = 0;
  std::string first;
  std::string label;
  std::int64_t runs = 0;
  for (bool opaque = false, overruled = false; rows.next(number, first, label, opaque, overruled, runs);) {
    for (auto* counts : {&totals, &days.try_emplace(number, blank).first->second}) {
      add_to(*counts, "runs", runs);
      add_to(*counts, label, runs);
      if (opaque) add_to(*counts, "opaque", runs);
      if (overruled || first != label) add_to(*counts, overruled ? "overruled" : "revised", runs);
    }
    if (first != label) moves[{first, label}] += runs;
  }

  to["totals"] = std::move(totals);
  auto& by_day = to["days"].emplace_array();
  for (auto& [each, counts] : days) {
    counts["day"] = rfc3339(each * day);
    by_day.push_back(std::move(counts));
  }
  auto& revisions = to["revisions"].emplace_array();
  for (const auto& [move, count] : moves) {
    revisions.push_back(json::object{{"first", move.first}, {"now", move.second}, {"runs", count}});
  }
}

/// A known flake that a change makes permanent is taken for the flake at first, so the whole window must be asked.
bool is_only_flakes(Database& db, const Window& window) {
  auto rows = db.query(
      "SELECT run FROM trunk_failures INDEXED BY trunk_failures_by_position WHERE identity = ? AND position BETWEEN ? "
      "AND ?",
      window.identity, window.first_bad, window.last_bad);
  for (RunKey run = 0; rows.next(run);) {
    if (!was_flake(db, run, window.identity)) return false;
  }
  return true;
}

/// A PR's failure that was excused, then or at first, and whose window on trunk opened with that PR's landing.
void add_mistakes(Database& db, const std::string& repo, Time since, json::object& to) {
  auto rows = db.query(
      "SELECT f.identity, f.family, f.position, f.run, f.fixed_by, c.position, c.sha, c.pr, o.run_id"
      " FROM trunks t CROSS JOIN commits seen INDEXED BY commits_by_time ON (seen.repo, seen.branch) = (t.repo, "
      "t.branch)"
      " CROSS JOIN trunk_failures f INDEXED BY window_starts_in_order ON f.position = seen.position AND f.opens"
      " CROSS JOIN commits c INDEXED BY commits_by_position"
      "  ON c.position BETWEEN max(f.last_good + 1, f.position - 50) AND f.position"
      " CROSS JOIN judgements j INDEXED BY verdicts_by_pr"
      "  ON (j.repo, j.pr) = (c.repo, c.pr) AND j.label != '' AND j.pr != 0"
      " CROSS JOIN occurrences o ON (o.identity, o.time, o.run_id) = (f.identity, j.time, j.id)"
      " CROSS JOIN outcomes ON outcomes.run = j.run"
      " WHERE t.repo = ? AND seen.time >= ? AND f.last_good != 0 AND j.time <= c.time AND o.label != ''"
      " AND (o.label IN ('upstream', 'flaky') OR first IN ('upstream', 'flaky')) ORDER BY seen.time DESC",
      repo, since);
  WindowWriter windows{db};
  std::set<std::int64_t> pulls;
  json::array listed;
  Hash identity = 0;
  Hash family = 0;
  Position position = 0;
  RunKey trunk_run = 0;
  Position fixed_by = 0;
  Position landed = 0;
  std::int64_t pr = 0;
  for (std::string_view sha, run; rows.next(identity, family, position, trunk_run, fixed_by, landed, sha, pr, run);) {
    // Most windows are a single flake, which is quicker to see than the whole window.
    if (pulls.contains(pr) || (fixed_by != 0 && was_flake(db, trunk_run, identity))) continue;
    const auto window = window_at(db, identity, family, position);
    if (!window || landed <= window->last_good || landed > window->first_bad || is_only_flakes(db, *window)) continue;
    pulls.insert(pr);
    if (listed.size() < mistakes_listed) {
      listed.push_back(json::object{{"pr", pr}, {"run", run}, {"landed", sha}, {"window", windows.json(*window)}});
    }
  }
  to["totals"].as_object()["mistakes"] = pulls.size();
  to["mistakes"] = std::move(listed);
}

}  // namespace

json::object quality_json(Database& db, const std::string& repo, std::int64_t days) {
  const auto last_day = end_of_reports(db, repo) / day;
  const auto first_day = last_day - days + 1;
  json::object object;
  add_tallies(db, repo, first_day, object);
  add_mistakes(db, repo, first_day * day, object);
  return object;
}

}  // namespace redcause
