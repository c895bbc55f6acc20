// Whether other runs had a given failure. A test that did not run does not count as passed.
#pragma once

#include "verdict/run_context.hpp"

namespace redcause {

enum class State : std::uint8_t {
  unseen,
  unlisted,  ///< Green, but it names the tests that it ran and this is not one.
  partly,    ///< Some shards passed, and the others are not known to have.
  pass,
  both,  ///< It failed, and passed on another attempt.
  fail,
};

/// One failure's state on one commit.
struct StateAtCommit {
  State state = State::unseen;
  Position position = 0;
  std::vector<std::string> runs;                ///< Those that show the state.
  Likeness likeness = Likeness::other_wording;  ///< Of the most alike among those that fail.
  bool at_another_line = false;                 ///< One that fails does so at another line of the failing file.

  /// Whether it passed there, at least on one attempt.
  [[nodiscard]] bool clear() const { return state == State::pass || state == State::both; }
  [[nodiscard]] bool fails() const { return state == State::fail; }
  [[nodiscard]] bool fails_exactly() const { return fails() && likeness == Likeness::same; }
};

/// Looks for one failure in other runs.
class FailureLookup {
public:
  FailureLookup(RunContext& context, const FailureKey& key) : m_context{context}, m_key{key} {}

  /// In one run, as if it had no other shards.
  [[nodiscard]] State in(const IndexedRun& run) const;
  /// In the shards and attempts of one family on one commit.
  [[nodiscard]] StateAtCommit in(Position position, RunContext::Runs runs) const;
  /// Whether the run's log names the test as passed.
  [[nodiscard]] bool named_as_passed(const IndexedRun& run) const;
  /// For a run in which it passed: whether that is certain. A runner may stop at its first failure without saying so.
  [[nodiscard]] bool surely_passed(const IndexedRun& run) const;

  /// Trunk's state at one commit.
  [[nodiscard]] StateAtCommit at(Hash family, Position position) const;
  /// The first pass or failure on trunk between two commits; `unseen` if there is none.
  [[nodiscard]] StateAtCommit nearest(Hash family, Position from, Position to) const;

private:
  [[nodiscard]] bool is_test() const { return m_key.subject != 0 && phase_of(m_key) == Phase::tests; }
  [[nodiscard]] bool listed(Hash list, Hash entry) const;
  [[nodiscard]] bool failed_in_a_later_phase(const IndexedRun& run) const;
  [[nodiscard]] bool got_past(const IndexedRun& run) const;

  RunContext& m_context;
  FailureKey m_key;
};

}  // namespace redcause
