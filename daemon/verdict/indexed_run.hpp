#pragma once

#include <map>

#include "verdict/history.hpp"

namespace redcause {

/// The order in which a job usually meets failures.
enum class Phase : std::uint8_t { none, setup, build, tests };

Phase phase_of(const FailureKey& key);
FailureKey failure_key(const Failure& failure, std::string_view repo, bool stopped_early);

/// A run whose failures are quick to look up, however many it has.
struct IndexedRun : RunFacts {
  explicit IndexedRun(RunFacts facts);

  [[nodiscard]] const FailureKey* find(Hash identity) const;
  [[nodiscard]] bool fails_in(Hash subject) const;
  [[nodiscard]] int failures_from(Hash tool) const;

  Phase last_phase = Phase::none;  ///< The latest in which it failed.
  bool stopped = false;            ///< At a failure, before its end.

private:
  std::vector<Hash> m_subjects;
  std::map<Hash, int> m_tools;
};

std::vector<IndexedRun> indexed(std::span<const RunFacts> runs);

}  // namespace redcause
