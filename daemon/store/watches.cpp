#include "store/watches.hpp"

#include <algorithm>
#include <utility>

#include "base/sorted.hpp"

namespace redcause {

void coalesce(std::vector<Watch>& watches) {
  std::ranges::sort(watches);
  std::vector<Watch> joined;
  for (const auto& watch : watches) {
    if (!joined.empty() && joined.back().topic == watch.topic && watch.low <= joined.back().high + 1) {
      joined.back().high = std::max(joined.back().high, watch.high);
    } else {
      joined.push_back(watch);
    }
  }
  watches = std::move(joined);
}

void replace_watches(Database& db, RunKey run, const std::vector<Watch>& before, const std::vector<Watch>& after) {
  for (const auto& watch : before) {
    if (std::ranges::binary_search(after, watch)) continue;
    db.run("DELETE FROM watches WHERE topic = ? AND high = ? AND run = ?", watch.topic, watch.high, run);
  }
  for (const auto& watch : after) {
    if (std::ranges::binary_search(before, watch)) continue;
    db.run("INSERT INTO watches VALUES (?, ?, ?, ?)", watch.topic, watch.high, run, watch.low);
  }
}

void Backlog::touch(Topic topic, Hash subject, std::int64_t point, RunKey except) {
  m_touches.push_back({topic_of(topic, subject), point, m_clock, except});
}

std::vector<RunKey> Backlog::take(Database& db) {
  auto runs = std::exchange(m_runs, {});
  std::ranges::sort(m_touches, {}, [](const Touch& touch) { return std::pair{touch.topic, touch.point}; });
  for (std::span<const Touch> rest = m_touches; !rest.empty();) {
    const std::span same{rest.begin(), std::ranges::upper_bound(rest, rest.front().topic, {}, &Touch::topic)};
    rest = rest.subspan(same.size());
    auto rows = db.query("SELECT run, low, high FROM watches WHERE topic = ? AND high >= ? AND low <= ?",
                         same.front().topic, same.front().point, same.back().point);
    RunKey run = 0;
    for (Watch watch; rows.next(run, watch.low, watch.high);) {
      const auto judged = m_judged_at.find(run);
      const bool missed =
          std::any_of(std::ranges::lower_bound(same, watch.low, {}, &Touch::point),
                      std::ranges::upper_bound(same, watch.high, {}, &Touch::point), [&](const Touch& touch) {
                        return touch.except != run && (judged == m_judged_at.end() || touch.clock >= judged->second);
                      });
      if (missed) runs.push_back(run);
    }
  }
  m_touches.clear();
  m_judged_at.clear();
  sort_without_repeats(runs);
  return runs;
}

}  // namespace redcause
