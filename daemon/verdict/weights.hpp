// The weighing of four causes against each other. weights.cpp has every number, and docs/verdicts.md explains them.
#pragma once

#include <optional>

#include "verdict/history.hpp"

namespace redcause {

/// A piece of evidence. Those that accuse come first, in the order in which they name a verdict.
enum class Sign : std::uint8_t {
  stack_has_it,
  base_passed,
  base_lacks_the_test,
  trunk_passes_around_base,
  touches_failing_code,
  fails_again,
  fails_every_attempt,
  fails_elsewhere_too,
  many_new_failures,
  others_broke_it,
  touches_setup,
  only_documents,
  passed_after_landing,
  trunk_fails_similarly,
  trunk_fails_near_base,
  trunk_fails_at_the_time,
  trunk_failed_lately,
  one_fails_near_base,
  several_fail_near_base,
  passed_on_other_base,
  nothing_passes_since,
  outage,
  transient_fault,
  only_once,
  flaked_once,
  known_flake,
  frequent_flake,
  flaked_at_base,
  faded_flake,
  flake_of_other_jobs,
  flake_with_other_details,
  fails_with_known_flakes,
  isolated_on_trunk,
};
BOOST_DESCRIBE_ENUM(Sign, stack_has_it, base_passed, base_lacks_the_test, trunk_passes_around_base,
                    touches_failing_code, fails_again, fails_every_attempt, fails_elsewhere_too, many_new_failures,
                    others_broke_it, touches_setup, only_documents, passed_after_landing, trunk_fails_similarly,
                    trunk_fails_near_base, trunk_fails_at_the_time, trunk_failed_lately, one_fails_near_base,
                    several_fail_near_base, passed_on_other_base, nothing_passes_since, outage, transient_fault,
                    only_once, flaked_once, known_flake, frequent_flake, flaked_at_base, faded_flake,
                    flake_of_other_jobs, flake_with_other_details, fails_with_known_flakes, isolated_on_trunk)

/// The least blame at which a change is called the cause.
constexpr double accusing_blame = 0.85;

/// A piece of evidence as it applies to one failure.
struct Clue {
  Sign sign{};
  std::string text;
  std::vector<std::string> runs;
  int times = 1;           ///< How often its factors apply.
  Position broken_at = 0;  ///< Where trunk has the failure, if this shows that.
  Hash broken_in = 0;
};

class Weighing {
public:
  Weighing(Sort sort, NewFailureCounts new_failures);

  void add(Clue clue);
  [[nodiscard]] const Clue* find(Sign sign) const;

  [[nodiscard]] double blame() const;
  /// The clue that best excuses the failure, if it leaves the change no more than this risk.
  /// The starting odds, and what the change leaves alone, can lower blame but excuse nothing.
  [[nodiscard]] const Clue* excuse(double max_risk) const;
  /// The clues against the change, the one that names the verdict first.
  [[nodiscard]] std::vector<const Clue*> accusations() const;
  /// The sentence that says most for the change; empty if none does.
  [[nodiscard]] std::string best_defence() const;
  /// The runs that the clues rest on.
  [[nodiscard]] std::vector<std::string> runs() const;
  /// The starting odds, and then each clue.
  [[nodiscard]] std::vector<Weight> weights() const;

private:
  Weight m_start;
  double m_start_lowers_blame_by = 1;
  Causes m_odds;
  std::vector<Clue> m_clues;
};

/// The reason that a clue gives a verdict, if it can.
std::optional<Reason> reason_of(Sign sign);

}  // namespace redcause
