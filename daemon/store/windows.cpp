#include "store/windows.hpp"

#include <algorithm>

namespace redcause {
namespace {

/// The family's last window that starts at or before the position.
std::optional<Window> family_window(Database& db, Hash identity, Hash family, Position position) {
  Window window{.identity = identity};
  if (!db.query("SELECT position, last_good, run FROM trunk_failures INDEXED BY window_starts WHERE identity = ?"
                " AND family = ? AND opens AND position BETWEEN ? AND ? ORDER BY position DESC, run_id DESC",
                identity, family, position - whole_chain, position)
           .next(window.first_bad, window.last_good, window.first_run)) {
    return std::nullopt;
  }
  const auto next = db.value<Position>(
      "SELECT min(position) FROM trunk_failures INDEXED BY window_starts WHERE identity = ? AND family = ? AND opens"
      " AND position > ?",
      identity, family, window.first_bad);
  db.query(
        "SELECT position, fixed_by FROM trunk_failures WHERE identity = ? AND family = ? AND position < ?"
        " ORDER BY position DESC",
        identity, family, std::min(next.value_or(INT64_MAX), window.first_bad + whole_chain))
      .next(window.last_bad, window.fixed_by);
  return window;
}

/// The last commit that may still have had the failure.
Position reach_of(const Window& window) {
  return std::max(window.last_bad, window.fixed_by - 1);
}

Window joined(const std::vector<Window>& parts) {
  auto whole = *std::ranges::min_element(parts, {}, &Window::first_bad);
  whole.last_bad = std::ranges::max(parts, {}, &Window::last_bad).last_bad;
  whole.fixed_by = 0;
  for (const auto& part : parts) {
    if (part.last_good < whole.first_bad) whole.last_good = std::max(whole.last_good, part.last_good);
    if (part.fixed_by > whole.last_bad && (whole.fixed_by == 0 || part.fixed_by < whole.fixed_by))
      whole.fixed_by = part.fixed_by;
  }
  return whole;
}

}  // namespace

std::optional<Window> window_at(Database& db, Hash identity, Hash family, Position position, int max_jobs) {
  const auto own = family_window(db, identity, family, position);
  if (!own || own->last_bad < position) return std::nullopt;
  std::vector<Window> parts{*own};
  auto others = db.column<Hash>(
      "SELECT DISTINCT family FROM trunk_failures INDEXED BY window_starts WHERE identity = ? AND opens AND family != "
      "? LIMIT ?",
      identity, family, max_jobs);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    std::erase_if(others, [&, part = parts[i]](Hash other) {
      const auto window = family_window(db, identity, other, reach_of(part));
      const bool overlaps = window && reach_of(*window) >= part.first_bad;
      if (overlaps) parts.push_back(*window);
      return overlaps;
    });
  }
  return joined(parts);
}

std::vector<Window> load_windows(Database& db, std::string_view repo) {
  auto rows = db.query(
      "SELECT f.identity, f.family, f.position, o.label IS 'flaky', r.time FROM trunk_failures f INDEXED BY "
      "window_starts"
      " CROSS JOIN runs r ON r.key = f.run LEFT JOIN occurrences o ON (o.identity, o.time, o.run_id) = (f.identity, "
      "r.time, r.id)"
      " WHERE f.opens AND ?1 IN ('', r.repo) ORDER BY f.identity, f.position, f.family",
      repo);
  std::vector<Window> windows;
  Time time = 0;
  Hash identity = 0;
  Hash family = 0;
  Position position = 0;
  for (bool flaky = false; rows.next(identity, family, position, flaky, time);) {
    if (!windows.empty() && windows.back().identity == identity && position <= windows.back().last_bad) continue;
    const auto window = window_at(db, identity, family, position);
    if (window && (!flaky || window->last_bad > window->first_bad)) windows.emplace_back(*window).seen_at = time;
  }
  std::ranges::stable_sort(windows, std::greater{},
                           [](const Window& one) { return std::pair{one.fixed_by == 0, one.seen_at}; });
  return windows;
}

std::vector<std::string> jobs_of(Database& db, const Window& window, int max_jobs) {
  // A window may last for weeks, and its latest runs name the same jobs as the rest.
  return db.column<std::string>(
      "SELECT DISTINCT job FROM runs WHERE key IN ("
      " SELECT run FROM (SELECT run FROM trunk_failures INDEXED BY trunk_failures_by_position"
      "  WHERE identity = ?1 AND position BETWEEN ?2 AND ?3 ORDER BY position DESC, family DESC, run_id DESC LIMIT "
      "min(?4, 100))"
      " UNION SELECT run FROM (SELECT run FROM trunk_failures INDEXED BY window_starts"
      "  WHERE identity = ?1 AND opens AND position BETWEEN ?2 AND ?3 LIMIT ?4)) ORDER BY job LIMIT ?4",
      window.identity, window.first_bad, window.last_bad, max_jobs);
}

Position last_pass_before(Database& db, RunKey run) {
  return db
      .value<Position>(
          "SELECT last_good FROM trunk_failures INDEXED BY trunk_failures_by_run"
          " WHERE run = ? AND opens AND last_good != 0 ORDER BY last_good",
          run)
      .value_or(0);
}

}  // namespace redcause
