// Finds the judgements that a write can affect. Each read of history records a range, called a watch. Each write
// "touches" a place, and the runs that watch it are judged again.
#pragma once

#include <unordered_map>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// A part of history that is read and written as a whole, or along one axis. The values are stored.
enum class Topic : std::uint8_t {
  commit,
  layout,  ///< Along positions, as are the next three.
  trunk_runs,
  trunk_failures,
  window_ends,
  trunk_in_time,  ///< Along time, as are the next three.
  passes,
  pull_passes,
  new_failures,
  occurrences,  ///< Along moments.
  landings,
  reverts,
  change,
  pull,
  patch,
  head_runs,
  scanners,
  flake_failures,  ///< Along moments, as is the next.
  recoveries,
  quarantines,  ///< Along the times of their rulings.
  test_rulings,
  ruled_tests,
};

inline Hash topic_of(Topic topic, Hash subject) {
  return hash_of(static_cast<std::int64_t>(topic), subject);
}

/// A name within a repository, as one number.
inline Hash key_of(std::string_view repo, std::string_view name) {
  return hash_of(name, hash_of(repo));
}
inline Hash key_of(std::string_view repo, std::int64_t pr) {
  return hash_of(pr, hash_of(repo));
}

inline Hash habit_key(Hash family, Sort sort) {
  return hash_of(static_cast<std::int64_t>(sort), family);
}

struct Watch {
  Hash topic = 0;
  std::int64_t low = 0;
  std::int64_t high = 0;

  auto operator<=>(const Watch&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Sorts the watches, and joins those that overlap or adjoin.
void coalesce(std::vector<Watch>& watches);
/// Both lists are coalesced.
void replace_watches(Database& db, RunKey run, const std::vector<Watch>& before, const std::vector<Watch>& after);

/// The runs whose judgements are out of date.
class Backlog {
public:
  void touch(Topic topic, Hash subject, std::int64_t point = 0, RunKey except = 0);
  void add(RunKey run) { m_runs.push_back(run); }
  /// Says that the run is being judged on all that has been written so far.
  void judging(RunKey run) { m_judged_at[run] = ++m_clock; }
  /// The runs to judge next, in the order of their keys. When there are none, everything is settled.
  std::vector<RunKey> take(Database& db);

private:
  struct Touch {
    Hash topic;
    std::int64_t point;
    std::int64_t clock;
    RunKey except;
  };

  std::vector<Touch> m_touches;
  std::vector<RunKey> m_runs;
  std::unordered_map<RunKey, std::int64_t> m_judged_at;
  std::int64_t m_clock = 0;
};

}  // namespace redcause
