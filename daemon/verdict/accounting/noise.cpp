#include "verdict/accounting/noise.hpp"

#include <algorithm>

namespace redcause {
namespace {

constexpr std::size_t wanted_baselines = 10;
constexpr int max_earlier_runs = 60;
constexpr int max_later_runs = 5;
constexpr Time max_age = 30 * day;

}  // namespace

const std::vector<History::HashList>& Noise::baselines() {
  if (m_baselines) return *m_baselines;
  auto& found = m_baselines.emplace();
  int searched = 0;
  for (const auto to : {m_run.started - max_age, m_run.started + max_age}) {
    // Use later runs only if there are too few earlier ones. Otherwise every new green run would cause recent verdicts
    // to be judged again.
    if (found.size() >= 3 || searched >= max_earlier_runs) break;
    const bool later = to > m_run.started;
    searched = 0;
    m_history.walk_trunk_in_time(m_run.family, m_run.started + (later ? 1 : 0), to, [&](const RunFacts& run) {
      if (run.green() && run.scanned) found.push_back(m_history.list(run.printed));
      return found.size() < wanted_baselines && ++searched < (later ? max_later_runs : max_earlier_runs);
    });
  }
  return found;
}

std::ptrdiff_t Noise::times_printed(Hash printed) {
  return std::ranges::count_if(baselines(),
                               [&](const auto& list) { return std::ranges::binary_search(*list, printed); });
}

bool Noise::operator()(Hash printed) {
  const auto count = times_printed(printed);
  return count >= 2 && count * 5 >= std::ssize(baselines());
}

}  // namespace redcause
