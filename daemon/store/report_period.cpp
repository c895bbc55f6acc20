#include "store/report_period.hpp"

namespace redcause {

Time end_of_reports(Database& db, std::string_view repo) {
  // Prefer a trusted run among the latest. With none, use the jobs' own dates, but never one far in the future.
  constexpr int runs_searched = 1000;
  return db
      .value<Time>(
          "SELECT time FROM (SELECT j.time, trusted FROM judgements j CROSS JOIN runs ON key = j.run"
          " WHERE j.repo = ? AND j.time <= ? ORDER BY j.time DESC LIMIT ?) ORDER BY trusted DESC, time DESC",
          repo, latest_plausible_time(), runs_searched)
      .value_or(0);
}

}  // namespace redcause
