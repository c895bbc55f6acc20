#include "adapters/forge/intake/targets.hpp"

#include <fmt/core.h>

#include "adapters/forge/intake/intake.hpp"

namespace redcause::bot {
namespace {

constexpr int max_stack_depth = 50;

/// The PR at the bottom of a stack. With `only_open`, the stack ends at a PR that will not be merged any more.
PullRecord bottom_of_stack(Repo& repo, PullRecord record, bool only_open) {
  for (int depth = 0; depth < max_stack_depth && !repo.is_trunk(record.pull.target) && record.announced.parent_pr != 0;
       ++depth) {
    auto parent = repo.state.load<PullRecord>(PullRecord::key(record.announced.parent_pr));
    if (only_open && parent.pull.state != PullState::open) break;
    record = std::move(parent);
  }
  return record;
}

std::string final_target(Repo& repo, const PullRecord& record) {
  auto target = bottom_of_stack(repo, record, true).pull.target;
  return target.empty() ? repo.project().default_branch : target;
}

bool contains(Repo& repo, const std::string& branch, const std::string& sha) {
  if (repo.state.load<CommitRecord>(CommitRecord::key(sha)).fact.branch == branch) return true;
  // A no is not kept, since the branch may get the commit later. A yes is kept only for a trunk, where we would see a
  // force push.
  const auto key = fmt::format("contains/{} {}", branch, sha);
  if (repo.state.find<bool>(key)) return true;
  std::string base;
  repo.try_part("the merge base of " + sha, [&] { base = repo.forge->merge_base(branch, sha); });
  if (base == sha && repo.is_trunk(branch)) repo.state.save(key, true);
  return base == sha;
}

}  // namespace

Time retargeted_at(Repo& repo, const PullRecord& record) {
  const auto& pull = record.pull;
  // So a PR that comes back to the target for which its jobs ran gets its first answer again.
  const auto key = fmt::format("retargeted/{} {} {}", pull.number, pull.head, pull.target);
  if (const auto known = repo.state.find<Time>(key)) return *known;
  auto time = record.retargeted_by;
  repo.try_part(fmt::format("the timeline of PR {}", pull.number),
                [&] { time = repo.forge->retargeted_at(pull.number); });
  repo.state.save(key, time);
  return time;
}

std::string trunk_of(Repo& repo, PullRecord record) {
  const auto target = bottom_of_stack(repo, std::move(record), false).pull.target;
  return repo.is_trunk(target) ? target : repo.project().default_branch;
}

std::string base_in_target(Repo& repo, const PullRecord& record, const std::string& sha) {
  const auto target = final_target(repo, record);
  const auto shared = repo.is_trunk(target) ? sha : trunk_base(repo, target, sha);
  return trunk_base(repo, trunk_of(repo, record), shared.empty() ? sha : shared);
}

bool is_excused_by_foreign_base(Repo& repo, const PullRecord& record, const json::array& failed_jobs) {
  return std::ranges::any_of(failed_jobs, [&](const json::value& job) {
    const auto base = text_at(job, "/base");
    return text_at(job, "/verdict") == "upstream" && text_at(job, "/reason") != "overruled" && !base.empty() &&
           !contains(repo, final_target(repo, record), base);
  });
}

}  // namespace redcause::bot
