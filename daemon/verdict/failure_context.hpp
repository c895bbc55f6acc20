#pragma once

#include <optional>

#include "verdict/attempts.hpp"

namespace redcause {

/// What is known about one failure of one run. Each part is read from history when it is first asked for,
/// so that a verdict depends on, and is revised by, no more than it needed.
class FailureContext {
public:
  /// The failure's nearest occurrences in other runs, the nearest in time first.
  struct Occurrences {
    std::vector<Occurrence> others;      ///< Independent of the judged change.
    std::vector<Occurrence> own;         ///< Of this change, its stack or a copy.
    bool fails_for_a_pull_here = false;  ///< For a trunk run: a PR on its commit has it.
  };

  FailureContext(RunContext& shared, const Failure& judged, const FailureKey& key);

  [[nodiscard]] bool on_trunk() const { return run.lane == Lane::trunk; }
  [[nodiscard]] bool only_documents_changed() const;
  /// "the base `c2`", or "the parent `c2`" for a trunk run.
  [[nodiscard]] std::string base_name() const;
  /// Whether trunk's failure is near enough to weigh. Proof asks for the same details.
  [[nodiscard]] bool is_alike(Likeness other) const {
    return other == Likeness::same || (!close && other == Likeness::other_values);
  }
  /// Two changes that get other values are more likely two bugs than one, unless this change's own values vary.
  bool is_alike(const Occurrence& other);
  bool job_often_flakes();

  /// Trunk's state at the base, or else a pass of another PR on that base.
  const StateAtCommit& at_base();
  /// Trunk's nearest pass or failure on each side of the base, while it lacks this change.
  const StateAtCommit& before_base();
  const StateAtCommit& after_base();
  /// For a trunk run: the nearest commits on each side that passed or failed.
  const StateAtCommit& before();
  const StateAtCommit& after();
  /// For a trunk run: it alone failed between passes, and nothing in between looks like a fix.
  bool isolated();
  const Occurrences& occurrences();
  /// The change's other heads and jobs that have the failure too, by one run each.
  std::vector<std::string> repeats_elsewhere();
  /// The first of these green runs whose head passed this in all shards, and does not look like its fix.
  StateAtCommit first_pass_among(std::span<const RunFacts> passes);

  RunContext& context;
  History& history;
  const TestedChange& tested;
  const RunFacts& run;
  const Failure& failure;
  const Hash identity;
  const FailureLookup lookup;
  const bool close;  ///< The change touches the failing code.
  const Attempts attempts;

private:
  StateAtCommit beside_base(Position direction);

  std::optional<StateAtCommit> m_at_base, m_before_base, m_after_base, m_before, m_after;
  std::optional<Occurrences> m_occurrences;
};

/// Keeps one occurrence for each independent party. Trunk is one party.
class Witnesses {
public:
  [[nodiscard]] bool has_party_of(const Occurrence& occurrence) const;
  void add(const Occurrence& occurrence);
  [[nodiscard]] const std::vector<Occurrence>& all() const { return m_all; }
  [[nodiscard]] int count() const { return static_cast<int>(m_all.size()); }
  [[nodiscard]] std::vector<std::string> runs() const;

private:
  std::vector<Occurrence> m_all;
};

}  // namespace redcause
