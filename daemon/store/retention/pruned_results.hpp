// The jobs whose last result on a PR's head was no pass, and has been pruned. Without this record, the next job to pass
// on that head would open the gate.
#pragma once

#include "base/hash.hpp"
#include "store/database.hpp"

namespace redcause {

/// Call before the runs on a head are pruned. `head` is the hash of its repository and commit.
void note_pruned_results(Database& db, Hash head);
/// Those that have had no result from a trusted source since, by name.
std::vector<std::string> pruned_jobs(Database& db, std::string_view repo, std::int64_t pr, std::string_view head);
/// For a PR that has been merged.
void forget_pruned_results(Database& db, std::string_view repo, std::int64_t pr);

}  // namespace redcause
