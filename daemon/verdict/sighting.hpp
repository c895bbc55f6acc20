// What other runs say of one failure. Not run is not passed.
#pragma once

#include "model/scan.hpp"
#include "verdict/history.hpp"

namespace redcause {

Mark mark_of(const Failure& failure, std::string_view repo, bool stopped_early);

enum class State : std::uint8_t {
  unseen,
  unlisted,  ///< Green, but it names the tests that it ran and this is not one.
  partly,    ///< Some shards passed, and the others are not known to have.
  pass,
  both,  ///< It failed, and passed on another attempt.
  fail,
};

struct Sighting {
  State state = State::unseen;
  Position position = 0;
  std::vector<std::string> runs;  ///< Those that show the state.

  /// Whether the failure was not there to stay.
  [[nodiscard]] bool clear() const { return state == State::pass || state == State::both; }
};

/// Looks for one failure in other runs.
class Lookout {
public:
  Lookout(History& history, const Mark& mark, int shard) : m_history{history}, m_mark{mark}, m_shard{shard} {}

  /// In one run, as if it had no other shards.
  [[nodiscard]] State in(const RunFacts& run) const;
  /// In the shards and attempts of one family on one commit.
  [[nodiscard]] Sighting in(Position position, std::span<const RunFacts> runs) const;
  /// Whether the run's log names the test as passed.
  [[nodiscard]] bool named_as_passed(const RunFacts& run) const;

  /// For a run in which it passed: whether that is certain. A runner may stop at its first failure without saying so.
  [[nodiscard]] bool surely_passed(const RunFacts& run) const;

  /// Trunk's state at one commit.
  [[nodiscard]] Sighting at(Hash family, Position position) const;
  /// The first pass or failure on trunk between two commits; `unseen` if there is none.
  [[nodiscard]] Sighting nearest(Hash family, Position from, Position to) const;

private:
  [[nodiscard]] bool listed(Hash list, Hash entry) const;
  [[nodiscard]] bool failed_at_a_later_stage(const RunFacts& run) const;
  [[nodiscard]] bool got_past(const RunFacts& run) const;

  History& m_history;
  Mark m_mark;
  int m_shard;
};

}  // namespace redcause
