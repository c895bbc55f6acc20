#include "verdict/noise.hpp"

#include <algorithm>

namespace redcause {
namespace {

constexpr std::size_t wanted_baselines = 10;
constexpr int max_earlier_runs = 60;
constexpr int max_later_runs = 5;
constexpr Time max_age = 30 * day;

}  // namespace

bool Noise::operator()(Hash printed) {
  if (!m_baselines) {
    auto& baselines = m_baselines.emplace();
    for (const auto to : {m_run.started - max_age, m_run.started + max_age}) {
      // Later runs serve only a job with too few earlier ones, or each green run would revise recent verdicts.
      if (baselines.size() >= 3) break;
      int searched = 0;
      m_history.walk_time(true, m_run.family, m_run.started + (to > m_run.started ? 1 : 0), to,
                          [&](const RunFacts& run) {
                            if (run.green() && run.scanned) baselines.push_back(m_history.list(run.printed));
                            return baselines.size() < wanted_baselines &&
                                   ++searched < (to > m_run.started ? max_later_runs : max_earlier_runs);
                          });
    }
  }
  const auto count =
      std::ranges::count_if(*m_baselines, [&](const auto& list) { return std::ranges::binary_search(*list, printed); });
  return count >= 2 && count * 5 >= std::ssize(*m_baselines);
}

}  // namespace redcause
