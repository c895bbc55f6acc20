// Judging's only view of the facts. It has no clock and no SQL, so a verdict is a function of what it reads here.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "model/event.hpp"
#include "model/scan.hpp"

namespace redcause {

/// A run's row in the store. Depends on the order of arrival, so nothing may be decided by it.
using RunKey = std::int64_t;

/// A failure, as far as other runs' verdicts depend on it.
struct FailureKey {
  Hash identity = 0;
  Hash details = 0;
  Hash subject = 0;
  Hash tool = 0;
  Hash position = 0;
  std::int32_t kind = 0;
  std::int32_t stops = 0;

  bool operator==(const FailureKey&) const = default;
};

enum class Lane : std::uint8_t { other, pull, trunk };

/// A run, as far as other runs' verdicts depend on it. Hashes of names include the repository.
struct RunFacts {
  RunKey key = 0;
  std::string id;
  Lane lane = Lane::other;
  Trust trust = Trust::job;  ///< At most `forge`: an operator's report proves no more.
  std::int64_t pr = 0;
  std::string commit;
  Hash family = 0;
  int shard = 0;
  int shards = 0;
  /// Of a trunk run's commit or a PR's base. Negative for a commit that is not on trunk, and 0 for no base.
  Position position = 0;
  std::int64_t attempt = 1;
  Time started = 0;
  Time time = 0;
  std::optional<Conclusion> conclusion;
  bool scanned = false;
  Hash printed = 0, passed = 0, skipped = 0, listing = 0;  ///< Its digest's lists, for `History::list`.
  std::vector<FailureKey> failure_keys;

  [[nodiscard]] bool trusted() const { return is_trusted(trust); }
  [[nodiscard]] bool green() const { return conclusion == Conclusion::success; }
  bool operator==(const RunFacts&) const = default;
};

/// Where a run's change comes from. Two PRs that share any of these fields are not independent witnesses.
struct Party {
  std::int64_t stack = 0;  ///< The PR at the bottom of its stack.
  Hash author = 0;
  Hash patch = 0;

  [[nodiscard]] bool overlaps(const Party& other) const {
    return (stack != 0 && stack == other.stack) || (author != 0 && author == other.author) ||
           (patch != 0 && patch == other.patch);
  }
  bool operator==(const Party&) const = default;
};

/// How a failure went in one run. The values are stored.
enum class Course : std::uint8_t {
  unknown,
  once,            ///< A PR that is not close to it had it once, and trunk is not known to have had it.
  recovered,       ///< It passed on a retry, or on a rerun inside the log.
  isolated,        ///< One trunk run had it between passes, and nothing in between looks like a fix.
  began,           ///< Trunk had it otherwise, after a pass.
  broken_by_pull,  ///< The base passed, and the PR is close to it or had it again.
};

/// A failure as it occurred in one run, and how it turned out there.
struct Occurrence {
  Hash identity = 0;
  Hash details = 0;
  RunKey run = 0;
  std::string run_id;
  Time time = 0;
  Lane lane = Lane::other;
  std::int64_t pr = 0;
  Hash commit = 0;
  Hash family = 0;
  Position position = 0;
  Party party;
  Trust trust = Trust::job;
  bool close = false;
  Course course = Course::unknown;

  [[nodiscard]] bool trusted() const { return is_trusted(trust); }
  bool operator==(const Occurrence&) const = default;
};

/// A trunk run's failure, which may be an edge of its window.
struct TrunkFailure {
  Hash identity = 0;
  Hash family = 0;
  Position position = 0;
  std::string run_id;
  bool opens = false;
  Position last_good = 0;  ///< If it opens the window; 0 if no pass is known.
  Position fixed_by = 0;   ///< If it is the window's last failure.

  bool operator==(const TrunkFailure&) const = default;
};

struct PlacedCommit {
  Commit commit;
  Position position = 0;
};

/// Failures of one sort start from the same odds. The values are stored.
enum class Sort : std::uint8_t { check, dependency, test, infrastructure, unexplained };

constexpr Sort sort_of(const Failure& failure) {
  switch (failure.kind) {
    case Kind::compile:
    case Kind::link:
    case Kind::lint:
    case Kind::conflict:
    case Kind::compatibility: return Sort::check;
    case Kind::dependency: return Sort::dependency;
    case Kind::infra: return Sort::infrastructure;
    case Kind::timeout:
    case Kind::opaque: return Sort::unexplained;
    default: return failure.nameless ? Sort::unexplained : Sort::test;
  }
}

/// How a run's failures of one sort turned out, if nobody had had them before.
struct NewFailure {
  Hash family = 0;
  Sort sort = Sort::test;
  Time time = 0;
  std::string run_id;
  bool stayed = false;  ///< It came again with the same change. Otherwise it went away with no fix.

  bool operator==(const NewFailure&) const = default;
};

/// How a job's latest new failures of one sort turned out.
struct NewFailureCounts {
  int stayed = 0;
  int went_away = 0;
};

/// A time in seconds, with 20 bits of the run id's hash below it. That gives the runs of one second a fixed order, so
/// "the nearest N runs" stays a small range even when a thousand end together.
using Moment = std::int64_t;

constexpr Moment moment_at(Time time) {
  return time * (Moment{1} << 20U);
}
inline Moment moment_of(Time time, std::string_view run_id) {
  return moment_at(time) + (hash_of(run_id) & (moment_at(1) - 1));
}

class FlakeHistory;

/// Walks and lists are in a fixed order, and hold only runs that have ended and that a trusted source reported.
class History {
public:
  /// Each returns false to stop the walk.
  using VisitCommit = std::function<bool(Position, std::span<const RunFacts>)>;
  using VisitRun = std::function<bool(const RunFacts&)>;
  using HashList = std::shared_ptr<const std::vector<Hash>>;

  virtual std::optional<PlacedCommit> commit(std::string_view sha) = 0;
  virtual std::optional<Commit> commit_at(Position position) = 0;
  /// The commits that landed a PR, and those that revert a commit.
  virtual std::vector<PlacedCommit> landings(std::int64_t pr) = 0;
  virtual std::vector<PlacedCommit> reverts_of(std::string_view sha) = 0;
  /// The commits in this stretch that revert any other, the latest first.
  virtual std::vector<PlacedCommit> reverts_between(Position from, Position to) = 0;

  virtual std::optional<Change> change(std::int64_t pr, std::string_view head) = 0;
  /// The PR's newest head at that time, or else its first.
  virtual std::optional<Change> change_at(std::int64_t pr, Time time) = 0;
  virtual std::vector<std::int64_t> pulls_with_patch(std::string_view patch_id) = 0;

  /// By its id. Nothing for a run that is not trusted.
  virtual std::optional<RunFacts> run(std::string_view id) = 0;
  /// How far a run got, for one whose facts have been read.
  virtual Reach reach(RunKey run) = 0;
  /// Untrusted runs too.
  virtual std::vector<RunFacts> runs_on(std::string_view commit, Hash family) = 0;
  /// A family's trunk runs at each commit that has any, starting at `from`. `to` may lie on either side.
  virtual void walk_trunk(Hash family, Position from, Position to, const VisitCommit& visit) = 0;
  /// The same runs, by their start.
  virtual void walk_trunk_in_time(Hash family, Time from, Time to, const VisitRun& visit) = 0;
  /// A family's green runs on the commits and bases from `low` to `high`, by their start.
  virtual void walk_passes(Hash family, Position low, Position high, Time from, Time to, const VisitRun& visit) = 0;
  /// A family's green runs for PRs on one base, the earliest first.
  virtual void walk_pull_passes(Hash family, Position base, const VisitRun& visit) = 0;
  /// How many of a family's green runs started in that time, up to `limit`.
  virtual std::int64_t count_passes(Hash family, Time from, Time to, std::int64_t limit) = 0;
  /// Of at most `limit` new failures, from `latest` back to `earliest`.
  virtual NewFailureCounts new_failures(Hash family, Sort sort, Time latest, Time earliest, int limit) = 0;
  virtual HashList list(Hash list) = 0;
  /// Whether the same patterns and code read that run's log and the judged run's.
  virtual bool scanned_alike(RunKey other) = 0;

  /// Other runs' occurrences in one family, or with 0 in any: at most `limit`, the nearest to `from` first.
  virtual std::vector<Occurrence> occurrences(Hash identity, Hash family, Moment from, Moment to, int limit) = 0;
  /// In any family: at most `limit`, the nearest to `from` first.
  virtual std::vector<TrunkFailure> trunk_failures(Hash identity, Position from, Position to, int limit) = 0;
  /// The commit that ended the window which holds `position`, or 0.
  virtual Position fixed_by(Hash identity, Hash family, Position position) = 0;

  virtual FlakeHistory& flakes() = 0;

  /// Those in force, whatever their expiry.
  virtual const std::vector<Ruling>& rulings() = 0;

protected:
  ~History() = default;
};

}  // namespace redcause
