#pragma once

#include <string>
#include <vector>

#include "scan/extract/findings.hpp"

namespace redcause {

/// The packages, tasks and goals that a log says have failed. Each must be accounted for, or its failure would be
/// excused along with those of the others.
class Units {
public:
  struct Unit {
    std::string name;
    std::string stream;
    const Pattern* pattern = nullptr;
    int step = 0;
    LineNumber line = 0;
    LineNumber first = 0, last = 0;  ///< The lines known to be its own.
    bool output_above = false;       ///< Those lines hold all of its output.
  };

  explicit Units(const Findings& findings);

  /// Puts a package's name before those of its tests, since other packages may have namesakes.
  void qualify(std::vector<Candidate>& candidates) const;
  /// Makes a cause of each unit of the step that no cause explains. Where that would hide the step's other errors, it
  /// returns why a failure may be missing instead.
  [[nodiscard]] std::string account_for(int step, std::vector<Candidate>& candidates,
                                        const std::vector<Candidate>& recovered) const;

private:
  std::vector<Unit> m_units;  // In the log's order.
};

}  // namespace redcause
