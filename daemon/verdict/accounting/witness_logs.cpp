#include "verdict/accounting/witness_logs.hpp"

#include <algorithm>
#include <set>

namespace redcause {
namespace {

constexpr std::size_t max_runs_read = 24;

}  // namespace

WitnessLogs::WitnessLogs(History& history, const TestedChange& tested, std::span<const JudgedFailure> failures)
    : m_history{history} {
  if (const auto& experiments = tested.run.experiments; experiments && !experiments->base_printed.empty()) {
    std::vector<Hash> printed;
    for (const auto& hash : experiments->base_printed) printed.push_back(from_hex(hash).value_or(0));
    std::ranges::sort(printed);
    m_runs.push_back({.printed = std::make_shared<const std::vector<Hash>>(std::move(printed))});
  }
  std::set<std::string_view> seen;
  // Each failure's best witness comes before any failure's second.
  for (std::size_t rank = 0; rank < max_runs_read; ++rank) {
    for (const auto& [failure, decision] : failures) {
      if (rank >= decision.evidence.size() || seen.size() >= max_runs_read) continue;
      if (!seen.insert(decision.evidence[rank]).second) continue;
      const auto run = history.run(decision.evidence[rank]);
      if (!run || !run->scanned || run->green()) continue;
      const bool is_own = run->commit == tested.facts.commit || (run->pr != 0 && run->pr == tested.facts.pr);
      if (!is_own) m_runs.push_back({run->id, history.list(run->printed), run->passed});
    }
  }
}

bool WitnessLogs::back(const Decision& decision) const {
  return std::ranges::any_of(m_runs, [&](const auto& run) {
    // An experiment at the base is no stored run, so its decision names none.
    return run.id.empty() ? decision.reason == Reason::broken_at_base && decision.evidence.empty()
                          : std::ranges::count(decision.evidence, run.id) > 0;
  });
}

bool WitnessLogs::printed(Hash line) const {
  return std::ranges::any_of(m_runs, [&](const auto& run) { return std::ranges::binary_search(*run.printed, line); });
}

bool WitnessLogs::passed(Hash test) const {
  return std::ranges::any_of(
      m_runs, [&](const auto& run) { return std::ranges::binary_search(*m_history.list(run.passed), test); });
}

}  // namespace redcause
