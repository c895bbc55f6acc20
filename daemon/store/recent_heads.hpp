// What the gate reads to learn which jobs a PR usually runs.
#pragma once

#include "store/database.hpp"
#include "verdict/expected_jobs.hpp"

namespace redcause {

TestedHead load_tested_head(Database& db, std::string_view repo, std::int64_t pr, std::string_view head);
/// The newest heads of the latest other PRs, but for those known to be for another branch than `target`.
std::vector<TestedHead> load_recent_heads(Database& db, std::string_view repo, std::int64_t pr,
                                          std::string_view target);
/// The PR's latest heads other than `head`, the newest first. None if no run of the PR is blamed on it.
std::vector<TestedHead> load_earlier_heads(Database& db, std::string_view repo, std::int64_t pr, std::string_view head);
GateClock load_gate_clock(Database& db, std::string_view repo, std::int64_t pr);

}  // namespace redcause
