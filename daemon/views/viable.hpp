#pragma once

#include "model/event.hpp"
#include "store/database.hpp"

namespace redcause {

/// The newest commit of a trunk branch. An empty `branch` is the main one. Throws NotFound.
Commit trunk_tip(Database& db, const std::string& repo, const std::string& branch);

/// The newest of `tip` and its ancestors that is green on the required jobs.
///
/// `required` holds names with `*`. If it is empty, those are the commit's own required jobs, those that ran on most
/// of the commits before it, and those that were red when they last ran.
std::optional<Commit> viable_commit(Database& db, const Commit& tip, const std::vector<std::string>& required);

}  // namespace redcause
