#pragma once

#include "verdict/history.hpp"

namespace redcause {

/// The change that a run tested: a PR's head with the PRs below it, or a trunk commit.
struct TestedChange {
  /// A stretch of trunk that contains this change. Its runs cannot show that a failure happens without the change.
  struct Landing {
    Position from = 0;
    Position until = 0;  ///< The revert, or the end of the chain.
    Time time = 0;
    std::string sha;
    std::string reverted_by;
  };

  TestedChange(History& history, const Run& judged, const RunFacts& judged_facts);

  /// Whether a run at that place and time may have held this change.
  [[nodiscard]] bool is_inside(Position position, Time time) const;
  /// Whether the occurrence is in a run of this change, of a PR in its stack, or of a PR with the same patch.
  [[nodiscard]] bool owns(const Occurrence& occurrence) const;
  /// Whether the occurrence is trusted and unrelated to this change, so that it may help to excuse it.
  [[nodiscard]] bool is_independent(const Occurrence& occurrence) const;

  const Run& run;
  const RunFacts& facts;
  Files files;
  bool files_missing = false;  ///< The changed files of a PR below it in the stack are not known.
  Party party;
  std::vector<std::int64_t> below;  ///< The PRs that it is stacked on, nearest first.
  std::vector<Landing> landings;
  std::string target;  ///< The branch that a PR is for, if that is known.
  std::string base_sha;
  Position base = 0;  ///< Of a PR's base or a commit's parent; 0 if unknown.
  Time pushed = 0;

private:
  void read_commit(History& history);
  void read_stack(History& history);
  void add_landing(History& history, const PlacedCommit& landed);
};

}  // namespace redcause
