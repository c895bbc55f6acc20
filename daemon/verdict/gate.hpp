// The merge gate. docs/gate.md gives its rules.
#pragma once

#include <functional>
#include <span>

#include "base/enums.hpp"
#include "verdict/stored_run.hpp"

namespace redcause {

/// From the configuration. Names may hold `*`.
struct GateRules {
  std::vector<std::string> required_jobs;
  std::vector<std::string> summary_jobs;
  bool accept_likely_excuses = false;
  std::vector<std::string> awaited_jobs;  ///< In a merge queue, the jobs that the PR had to pass. Never patterns.
};

struct Gate {
  /// Most pressing first. From `unconfirmed` on, waiting may be enough.
  enum class Why : std::uint8_t {
    introduced,
    unknown,
    external,
    masked,
    unproven,
    cancelled,
    skipped,
    unconfirmed,
    running,
    not_started
  };
  BOOST_DESCRIBE_NESTED_ENUM(Why, introduced, unknown, external, masked, unproven, cancelled, skipped, unconfirmed,
                             running, not_started)

  struct Blocker {
    Why why;
    std::string job;
    std::string run;
    std::string to_prove;  ///< For `unproven`.
  };

  std::vector<Blocker> blocking;  ///< Most pressing first.
  std::string summary;
  Time recheck_at = 0;  ///< When the answer may change with no new event; 0 if it cannot.

  [[nodiscard]] bool passes() const { return blocking.empty(); }
  [[nodiscard]] bool pending() const { return !passes() && blocking.front().why >= Why::unconfirmed; }
};

/// A job's latest attempt on a head.
struct GateJob {
  StoredRun stored;
  std::optional<Verdict> verdict;
  bool required = true;
  bool sums_up = false;  ///< It failed because others did, which speak for it.
};

/// Whether PRs are not meant to run a family of jobs, such as a deployment.
using IsAlwaysSkipped = std::function<bool(Hash family)>;

/// Whether the configuration or the forge says which jobs are required.
bool lists_required_jobs(const GateRules& rules, const std::optional<Change>& change);

/// The gate for one head. Also sets which jobs are required, and which only sum up others.
Gate decide_gate(const GateRules& rules, const std::optional<Change>& change, std::span<GateJob> jobs,
                 const IsAlwaysSkipped& is_always_skipped);

/// For a head with a failed job, while verdicts are half old and half new.
Gate gate_while_reclassifying();

}  // namespace redcause
