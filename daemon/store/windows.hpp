#pragma once

#include "store/database.hpp"
#include "store/runs.hpp"

namespace redcause {

/// A stretch of trunk that has one failure, in any number of jobs.
struct Window {
  Hash identity = 0;
  Position last_good = 0;  ///< 0 if no pass is known. The same holds for `fixed_by`.
  Position first_bad = 0;
  Position last_bad = 0;
  Position fixed_by = 0;
  RunKey first_run = 0;
  Time seen_at = 0;  ///< Only from `load_windows`.
};

constexpr int max_jobs_in_window = 10'000;

/// The window in which this family failed at this commit, joined with those of up to `max_jobs` others that overlap it.
std::optional<Window> window_at(Database& db, Hash identity, Hash family, Position position,
                                int max_jobs = max_jobs_in_window);

/// All of a repository's, or of every one: the open ones first, then the newest.
/// A lone failure that was judged flaky is no breakage.
std::vector<Window> load_windows(Database& db, std::string_view repo);

std::vector<std::string> jobs_of(Database& db, const Window& window, int max_jobs);

/// The last commit that passed before a window which this run opens. 0 if it opens none, or no pass is known.
Position last_pass_before(Database& db, RunKey run);

}  // namespace redcause
