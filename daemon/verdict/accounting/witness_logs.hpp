#pragma once

#include <span>
#include <vector>

#include "verdict/tested_change.hpp"

namespace redcause {

/// The runs of other changes that a run's excuses rest on, as far as they have a log or a report.
class WitnessLogs {
public:
  WitnessLogs(History& history, const TestedChange& tested, std::span<const JudgedFailure> failures);

  [[nodiscard]] bool empty() const { return m_runs.empty(); }
  /// Whether the decision's evidence includes one of these runs.
  [[nodiscard]] bool back(const Decision& decision) const;
  [[nodiscard]] bool printed(Hash line) const;
  [[nodiscard]] bool passed(Hash test) const;

private:
  struct Witness {
    std::string id;
    History::HashList printed;
    Hash passed = 0;
  };

  History& m_history;
  std::vector<Witness> m_runs;
};

}  // namespace redcause
