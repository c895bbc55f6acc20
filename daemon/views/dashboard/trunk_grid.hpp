// Trunk's results, commit by commit.
#pragma once

#include <boost/json/object.hpp>

#include "store/runs.hpp"

namespace redcause {

struct TrunkQuery {
  std::string repo, branch;
  std::string from;  ///< The newest commit to list; by default the tip.
  std::string at;    ///< Or a commit to list with its neighbours.
  std::int64_t count = 0;
  std::vector<std::string> required_jobs;  ///< Names with `*`. If it is empty, each run says whether it is required.
};

/// Commits with their jobs' latest attempts, the windows that are open or cross them, and the required jobs that are
/// red at the newest of them. Throws NotFound.
boost::json::object trunk_json(Database& db, const TrunkQuery& query);

/// The run's other attempts, and its family's results on the trunk commits around its base.
boost::json::object strip_json(Database& db, const StoredRun& stored);

}  // namespace redcause
