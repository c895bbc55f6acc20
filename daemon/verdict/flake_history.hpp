// The part of history that says whether a flake is fixed, or in quarantine.
#pragma once

#include "verdict/flake_failure.hpp"

namespace redcause {

inline bool is_of_a_test(const Failure& failure) {
  const bool of_a_test = failure.kind == Kind::test || failure.kind == Kind::crash || failure.kind == Kind::timeout;
  return of_a_test && !failure.subject.empty() && failure.subject != failure.file;
}

inline Hash flake_key(std::string_view repo, std::string_view test) {
  return hash_of(test, hash_of(repo, hash_of("test")));
}

/// All failures of a test share one record. Any other failure has its own.
inline Hash flake_key(std::string_view repo, const Failure& failure) {
  return is_of_a_test(failure) ? flake_key(repo, failure.subject) : identity_of(failure, repo);
}

/// Later than any run, and still a valid `Moment`.
constexpr Time end_of_history = Time{1} << 40U;

/// It leaves out the judged run's own failures, and all with no `FlakeEvidence`.
class FlakeHistory {
public:
  /// At most `limit`, the nearest to `from` first. `to` may lie on either side.
  virtual std::vector<FlakeFailure> failures(Hash flake, Moment from, Moment to, int limit) = 0;
  /// The `fixed_before` of the first failure in that stretch that has one, or 0.
  virtual Time first_fix_before_failure(Hash flake, Moment from, Moment to) = 0;
  /// As `History::occurrences`, for those that went away with no fix and whose change was not close to them.
  virtual std::vector<Occurrence> recoveries(Hash identity, Moment from, Moment to, int limit) = 0;
  /// Of a family's green runs that started in that time, the `count` that follow the first `skipped`.
  virtual std::vector<RunFacts> passes(Hash family, Time from, Time to, std::int64_t skipped, std::int64_t count) = 0;
  /// How many of them started at `from` or later, up to `limit`.
  virtual std::int64_t passes_since(Hash family, Time from, std::int64_t limit) = 0;
  /// At most `limit` of a PR's heads, those pushed nearest to that time.
  virtual std::vector<std::string> heads_of(std::int64_t pr, Time time, int limit) = 0;

  /// The rulings in force that quarantine this test or mark it fixed, the oldest first.
  virtual std::vector<const Ruling*> rulings_on(Hash flake) = 0;
  /// The rulings that may have put a test into quarantine before this one did, the oldest first.
  virtual std::vector<const Ruling*> quarantines_before(const Ruling& ruling) = 0;
  /// The test that a ruling is about, or 0. A `flake` ruling names it through one of its failures.
  virtual Hash flake_of(const Ruling& ruling) = 0;

protected:
  ~FlakeHistory() = default;
};

}  // namespace redcause
