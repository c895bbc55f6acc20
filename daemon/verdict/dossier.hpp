#pragma once

#include <optional>

#include "verdict/accused.hpp"
#include "verdict/relatedness.hpp"
#include "verdict/settings.hpp"
#include "verdict/sighting.hpp"

namespace redcause {

/// What is known about one failure of one run. Each part is read from history when a rule first asks for it,
/// so that a verdict depends on, and is revised by, no more than it needed.
class Dossier {
public:
  /// The same head's other runs.
  struct Attempts {
    std::vector<std::string> failed;           ///< With this failure, in this job; this run is among them.
    std::string passed;                        ///< A retry on the same base.
    std::optional<RunFacts> passed_elsewhere;  ///< On another base.
    bool sibling_passed = false;               ///< In another configuration.
    bool sibling_failed = false;
    bool absent_later = false;  ///< A retry failed for another reason, and may or may not have reached this one.
    bool first = true;          ///< No earlier attempt failed alike.
  };

  /// The failure's record in other runs.
  struct Record {
    std::vector<Occurrence> others;  ///< Independent of the accused, and the nearest in time first.
    std::vector<Occurrence> own;
    double events = 0;  ///< Each independent PR counts once.
    std::vector<std::string> event_runs;
    bool confirmed = false;  ///< Some event is more than a PR's single failure, which that PR may have caused.
    bool isolated_on_trunk = false;
    bool fragile = false;  ///< PRs keep breaking it, as they do golden files.
    Time since = 0;
  };

  Dossier(History& source, const JudgeSettings& chosen, const Accused& change, const Failure& judged, const Mark& mark,
          std::span<const RunFacts> same_head, std::size_t failures_in_run);

  [[nodiscard]] bool close() const { return related == Relatedness::close; }
  [[nodiscard]] bool on_trunk() const { return accused.facts.lane == Lane::trunk; }
  /// Whether this sort of failure can come and go with no change to the code.
  [[nodiscard]] bool may_be_chance() const;
  /// Whether the job keeps showing flakes that nobody has seen before.
  [[nodiscard]] bool job_has_new_flakes() const;

  /// Trunk's state at the base, or else what other PRs on that base show.
  const Sighting& at_base();
  /// Whether the base passed, or else trunk passed before it and is not known to fail after it.
  bool clear_around_base();
  /// For a trunk run: the nearest commits on each side that passed or failed.
  const Sighting& before();
  const Sighting& after();
  /// For a trunk run: it alone failed between passes, and nothing in between looks like a fix.
  bool isolated();
  const Record& record();
  /// Whether a PR's run passed without touching the failing code; one that does may be the fix.
  bool is_innocent_pass(const RunFacts& run);
  /// How many independent parties these occurrences come from. Trunk is one.
  static int parties(std::span<const Occurrence> occurrences);

  History& history;
  const JudgeSettings& settings;
  const Accused& accused;
  const Failure& failure;
  const Hash identity;
  const Hash family;
  const Lookout lookout;
  const Relatedness related;
  const std::size_t failure_count;
  Attempts attempts;

private:
  void read_attempts(std::span<const RunFacts> same_head);
  [[nodiscard]] Sighting other_pulls_at_base();
  void note_pass(const RunFacts& run);
  bool fails_for_pulls_on(Position base);

  std::optional<Sighting> m_at_base, m_before, m_after;
  std::optional<Record> m_record;
};

}  // namespace redcause
