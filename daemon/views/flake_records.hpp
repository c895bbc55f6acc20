// The record of each flaky test, or other flaky failure: its state, its cost and its quarantine.
#pragma once

#include <boost/json/object.hpp>

#include "store/flake_lists.hpp"
#include "store/stored_history.hpp"
#include "verdict/quarantine.hpp"
#include "views/owners.hpp"

namespace redcause {

enum class FlakeState : std::uint8_t { flaky, quarantined, fixed, back };
BOOST_DESCRIBE_ENUM(FlakeState, flaky, quarantined, fixed, back)

constexpr Time default_flake_span = 30 * day;

/// One repository's, as they stand now. Use one no longer than its transaction.
class FlakeRecords {
public:
  /// Costs cover the `span` before the repository's latest failure.
  FlakeRecords(Database& db, std::string repo, int cap, Time span = default_flake_span);

  /// Of each flake that cost anything.
  [[nodiscard]] std::vector<FlakeTotals> totals() const;
  /// Those that are inside, and then those that wait.
  [[nodiscard]] const std::vector<QuarantinedTest>& quarantined() const { return m_quarantined; }
  [[nodiscard]] const Quarantine* quarantine_of(Hash flake) const;
  /// The `flake` ruling that excuses a failure of this test now, or null.
  const Ruling* excuse_of(Hash flake);
  /// The tests that have such a ruling, though passes have ended their quarantine.
  std::vector<Hash> released_but_excused();
  /// Whether a fix has ended this `flake` or `quarantine` ruling.
  bool has_ended(const Ruling& ruling);
  /// The test that a ruling is about, or 0.
  Hash flake_of(const Ruling& ruling);
  /// All that are evidence, the oldest first.
  std::vector<FlakeFailure> failures(Hash flake);
  FlakeSpell spell(Hash flake, std::span<const FlakeFailure> failures);
  FlakeState state(Hash flake);
  std::vector<std::string> owners(Hash flake);

  /// As docs/flakes.md describes it. Null if nothing is known of the flake.
  boost::json::value json(Hash flake);
  /// Null unless the failure's test, or the failure itself, has been seen to flake or is in quarantine.
  boost::json::value json(const Failure& failure);

private:
  [[nodiscard]] FlakeState state(Hash flake, const FlakeSpell& spell) const;
  Time middle_of_span(std::span<const FlakeFailure> failures);
  void add_cost(boost::json::object& record, Hash flake, Time middle);
  void add_spell(boost::json::object& record, Hash flake, std::span<const FlakeFailure> all);

  Database& m_db;
  std::string m_repo;
  Time m_end, m_span;
  std::vector<Ruling> m_rulings;
  ListCache m_lists;
  StoredHistory m_history;
  OwnerFinder m_owners;
  std::vector<QuarantinedTest> m_quarantined;
  std::map<Hash, Time> m_first_passes;  ///< By family.
};

}  // namespace redcause
