#pragma once

#include <map>

#include "service/engine/fact_writer.hpp"
#include "store/judgements.hpp"
#include "store/outcomes.hpp"
#include "store/stored_history.hpp"

namespace redcause {

/// The one write path: stores facts, and brings every judgement that they affect up to date.
/// For one thread, inside a transaction that the caller commits after `settle`.
class Engine {
public:
  struct Changes {
    std::vector<RunKey> verdicts;  ///< Runs with a first or a revised verdict.
    std::set<std::pair<std::string, std::int64_t>> pulls;
  };

  /// Rebuilds all that is derived if the rules or the settings are not those that made it.
  Engine(Database& db, JudgeSettings settings);

  [[nodiscard]] Database& db() const { return m_db; }
  void add(const PreparedEvent& event) { m_state->facts.add(event); }
  [[nodiscard]] FactWriter& facts() { return m_state->facts; }
  Changes settle();
  /// Judges one run. Those that this affects wait for `settle`.
  void judge_again(RunKey key);
  /// Moves the runs that wait to be judged to the store's `stale_runs`, so that `settle` skips them. Use it only in a
  /// task of `Writer::write_alone`.
  void postpone_judging();
  /// Throws away every judgement and queues it anew.
  void rebuild();
  /// Drops what is cached in memory. Call it after a rollback.
  void reset_caches();

private:
  struct Revised {
    Fingerprints fingerprint;
    std::pair<std::string, std::int64_t> pull;
  };
  struct State {
    State(Database& db, const JudgeSettings& settings) : pending{db}, facts{db, settings, pending} {}

    Pending pending;
    FactWriter facts;
    std::map<std::string, std::vector<Ruling>> rulings;
    ListCache lists;
    OutcomeWriter outcomes;
    std::map<RunKey, Revised> revised;  ///< Judged since the last `settle`.
  };
  struct Case;

  std::vector<RunKey> take_backlog();
  std::optional<Case> open_case(RunKey key);
  std::map<RunKey, Case> store_observations_first(std::span<const RunKey> keys);
  void judge_run(Case& one);
  const std::vector<Ruling>& rulings(const std::string& repo);

  Database& m_db;
  JudgeSettings m_settings;
  std::unique_ptr<State> m_state;
};

}  // namespace redcause
