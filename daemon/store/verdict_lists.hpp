// Finds failed runs by their time or their verdicts.
#pragma once

#include <string>
#include <vector>

#include "store/database.hpp"
#include "verdict/history.hpp"

namespace redcause {

/// A place in the order in which verdicts are listed.
struct RunOrder {
  std::string repo;
  Time time = INT64_MIN;
  std::string id;
};

/// The little of a run that a page with thousands of them shows.
struct RunResult {
  std::string id;
  std::string job;
  std::int64_t attempt = 0;
  std::optional<Conclusion> conclusion;
  std::optional<Label> verdict;
};

/// Picks runs whose verdicts have changed. If all of it is empty, it picks every run.
struct Revision {
  std::string first, now;  ///< Verdicts.
  std::string by;          ///< "evidence" or "ruling".
};

std::optional<RunOrder> order_of(Database& db, RunKey run);
RunResult load_result(Database& db, RunKey run);

/// The oldest first. Of one PR, unless `pr` is 0.
std::vector<RunKey> verdicts_after(Database& db, const RunOrder& from, std::int64_t pr, std::int64_t limit);
/// The latest first, after the run `after` if that is not 0.
std::vector<RunKey> recent_failures(Database& db, const std::string& repo, RunKey after, std::int64_t limit,
                                    const Revision& revision = {});
/// How many lines of `text` occur in the failure's subject, message or line, ignoring case. It is 0 if some line of
/// `text` occurs neither there nor in the excerpt.
std::ptrdiff_t lines_held(const Failure& failure, std::string_view text);
/// Those of the latest 5,000 failed runs with a failure that holds lines of the text.
std::vector<RunKey> failures_holding(Database& db, const std::string& repo, std::string_view text, std::int64_t limit);
/// Those since a time that may have a failure which no pattern knows. The oldest first.
std::vector<RunKey> opaque_failures_since(Database& db, std::string_view repo, Time since);

}  // namespace redcause
