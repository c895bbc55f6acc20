// Counts a job's passes for a list of flakes, where each flake would otherwise walk thousands of the same green runs.
#pragma once

#include <unordered_map>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// It remembers what it has counted, so use one only while no run is written.
class PassCounter {
public:
  /// The green run that follows the first `skipped` of those that started at `from` or later.
  struct Place {
    Time from = 0;
    std::int64_t skipped = 0;
  };

  explicit PassCounter(Database& db) : m_db{db} {}

  /// How many of a family's green runs started at `from` or later, up to `limit`.
  std::int64_t count(Hash family, Time from, std::int64_t limit);
  /// The same place, with fewer runs to skip if that pays.
  Place shortcut(Hash family, Place place);

private:
  /// So many green runs started at this time or later.
  struct Mark {
    Time time = 0;
    std::int64_t passes = 0;
  };
  struct Family {
    std::vector<Mark> marks{{INT64_MAX, 0}};  ///< The latest first.
    bool is_whole = false;
    int questions = 0;
  };

  bool is_worth_marking(Hash family);
  void mark_back_to(Hash family, Time time);
  std::int64_t count_by_marks(Hash family, Time from);

  Database& m_db;
  std::unordered_map<Hash, Family> m_families;
};

}  // namespace redcause
