#include "views/dashboard/quality.hpp"

#include <algorithm>
#include <set>

#include "store/quality.hpp"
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

  for (const auto& [number, first, label, opaque, overruled, runs] : tallies_since(db, repo, first_day)) {
    for (auto* counts : {&totals, &days.try_emplace(number, blank).first->second}) {
      add_to(*counts, "runs", runs);
      add_to(*counts, label, runs);
      if (opaque) add_to(*counts, "opaque", runs);
      if (first != label) add_to(*counts, overruled ? "overruled" : "revised", runs);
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

/// Whether every run in the window was judged flaky, and not through a later ruling. The first run is not enough: a
/// flake that a change makes permanent is still taken for the flake at first.
bool is_only_flakes(Database& db, const Window& window) {
  return std::ranges::all_of(trunk_runs_with(db, window.identity, window.first_bad, window.last_bad), [&](RunKey run) {
    return was_flake(db, run, window.identity) && !was_changed_by_ruling(db, run);
  });
}

/// Whether the commit may have begun the window, and that is a breakage.
bool is_suspect_in(Database& db, const Window& window, Position position) {
  return position > window.last_good && position <= window.first_bad && !is_only_flakes(db, window);
}

/// A PR's failure that was excused, then or at first, and whose window on trunk opened with that PR's landing.
void add_mistakes(Database& db, const std::string& repo, Time since, json::object& to) {
  WindowWriter windows{db};
  std::set<std::int64_t> pulls;
  json::array listed;
  for (const auto& [failure, fixed_by, landed, sha, pr, run] : excused_landings(db, repo, since)) {
    const auto [identity, family, position, trunk_run] = failure;
    // Most windows are a single flake. Checking for that is cheaper than loading the window.
    if (pulls.contains(pr) || (fixed_by != 0 && was_flake(db, trunk_run, identity))) continue;
    const auto window = window_at(db, identity, family, position);
    if (!window || !is_suspect_in(db, *window, landed)) continue;
    pulls.insert(pr);
    if (listed.size() < mistakes_listed) {
      listed.push_back(json::object{{"pr", pr}, {"run", run}, {"landed", sha}, {"window", windows.json(*window)}});
    }
  }
  to["totals"].as_object()["mistakes"] = pulls.size();
  to["mistakes"] = std::move(listed);
}

}  // namespace

json::array windows_suspecting(Database& db, Position position) {
  WindowWriter windows{db};
  std::set<Hash> seen;
  json::array listed;
  for (const auto& opening : openings_suspecting(db, position)) {
    if (!seen.insert(opening.identity).second) continue;
    const auto window = window_at(db, opening.identity, opening.family, opening.position);
    if (window && is_suspect_in(db, *window, position)) listed.push_back(windows.json(*window));
  }
  return listed;
}

json::object quality_json(Database& db, const std::string& repo, std::int64_t days) {
  const auto first_day = end_of_reports(db, repo) / day - days + 1;
  json::object object;
  add_tallies(db, repo, first_day, object);
  add_mistakes(db, repo, first_day * day, object);
  return object;
}

}  // namespace redcause
