// A failure is upstream only if the branch that the PR goes into has it. That branch need not be a trunk, and can
// change.
#pragma once

#include "adapters/forge/intake/records.hpp"

namespace redcause::bot {

/// When the PR's target was last changed, or 0.
Time retargeted_at(Repo& repo, const PullRecord& record);

/// The trunk that a PR is meant for, through any stack.
std::string trunk_of(Repo& repo, PullRecord record);

/// The last commit of trunk that both `sha` and the PR's final target contain, or nothing.
std::string base_in_target(Repo& repo, const PullRecord& record, const std::string& sha);

/// Whether an excuse rests on a base that the PR's final target lacks, as when the target was changed or force-pushed
/// after the job ran. `failed_jobs` are as the daemon has them.
bool is_excused_by_foreign_base(Repo& repo, const PullRecord& record, const json::array& failed_jobs);

}  // namespace redcause::bot
