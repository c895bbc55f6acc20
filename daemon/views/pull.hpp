#pragma once

#include <boost/json/object.hpp>

#include "store/runs.hpp"
#include "verdict/gate.hpp"

namespace redcause {

/// A PR as it stands: its newest head, and each job's latest attempt on that.
struct Pull {
  using Job = GateJob;

  struct Counts {
    int passed = 0, pending = 0, cancelled = 0, skipped = 0, failed = 0;
    std::array<int, 4> labelled{};

    [[nodiscard]] int with(Label label) const { return labelled.at(static_cast<std::size_t>(label)); }
  };

  std::string repo;
  std::int64_t pr = 0;
  std::string head;
  std::optional<Change> change;
  std::int64_t revision = 0;
  std::vector<Job> jobs;
  Counts counts;
  Gate gate;
  std::string missing;  ///< Why results may be missing, as a sentence; empty if none are.
};

/// Throws NotFound if no event has named the PR.
Pull load_pull(Database& db, const std::string& repo, std::int64_t pr, const GateRules& rules = {});

/// The PR with a merge queue's commit in place of its head. That commit must pass each job that the head had to.
Pull load_queued_pull(Database& db, const Pull& pull, const std::string& commit, GateRules rules);

/// What the forge last said. If it never did, a PR is open until a trunk commit lands it.
PullState state_of(Database& db, const Pull& pull);

/// Of the jobs that a rebase would help, the one that needs the newest commit, which then serves them all. Or null.
const Pull::Job* job_to_rebase_for(Database& db, const Pull& pull);

/// Whether a PR's failed run only sums up other failed jobs of its head, which need not be the newest.
bool only_sums_up(Database& db, const StoredRun& stored, const GateRules& rules);

boost::json::object gate_json(const Gate& gate);
boost::json::object pull_json(Database& db, const Pull& pull);

}  // namespace redcause
