#include "store/flake_passes.hpp"

#include <algorithm>

namespace redcause {
namespace {

constexpr std::int64_t passes_between_marks = 128;
/// Marking walks all of a family's passes once, which a few questions do not repay.
constexpr int questions_before_marking = 6;

#define REDCAUSE_GREEN " FROM runs INDEXED BY green_runs_by_start WHERE family = ? AND evidence AND conclusion = 1"

}  // namespace

bool PassCounter::is_worth_marking(Hash family) {
  return ++m_families[family].questions > questions_before_marking;
}

void PassCounter::mark_back_to(Hash family, Time time) {
  auto& known = m_families[family];
  while (!known.is_whole && known.marks.back().time > time) {
    const auto last = known.marks.back();
    auto rows = m_db.query("SELECT started" REDCAUSE_GREEN " AND started < ? ORDER BY started DESC LIMIT -1 OFFSET ?",
                           family, last.time, passes_between_marks);
    Mark mark{.passes = last.passes + passes_between_marks + 1};
    known.is_whole = !rows.next(mark.time);
    if (known.is_whole) return;
    for (Time started = 0; rows.next(started) && started == mark.time;) ++mark.passes;
    known.marks.push_back(mark);
  }
}

std::int64_t PassCounter::count_by_marks(Hash family, Time from) {
  mark_back_to(family, from);
  const auto& marks = m_families[family].marks;
  const auto mark = *std::prev(std::ranges::partition_point(marks, [&](const Mark& one) { return one.time >= from; }));
  return mark.passes + m_db.value<std::int64_t>("SELECT count(*)" REDCAUSE_GREEN " AND started >= ? AND started < ?",
                                                family, from, mark.time)
                           .value_or(0);
}

std::int64_t PassCounter::count(Hash family, Time from, std::int64_t limit) {
  if (is_worth_marking(family)) return std::min(count_by_marks(family, from), limit);
  return m_db
      .value<std::int64_t>("SELECT count(*) FROM (SELECT 1" REDCAUSE_GREEN " AND started >= ? LIMIT ?)", family, from,
                           limit)
      .value_or(0);
}

PassCounter::Place PassCounter::shortcut(Hash family, Place place) {
  if (place.skipped <= passes_between_marks || !is_worth_marking(family)) return place;
  const auto rest = count_by_marks(family, place.from) - place.skipped;
  if (rest <= 0) return {INT64_MAX, 0};
  const auto& marks = m_families[family].marks;
  const auto mark = std::ranges::lower_bound(marks, rest, {}, &Mark::passes);
  return mark == marks.end() || mark->time <= place.from ? place : Place{mark->time, mark->passes - rest};
}

}  // namespace redcause
