#include "verdict/gate.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"

namespace redcause {
namespace {

using Job = GateJob;
using Why = Gate::Why;

bool any_matches(const std::vector<std::string>& globs, std::string_view job) {
  return std::ranges::any_of(globs, [&](const auto& glob) { return glob_matches(glob, job); });
}

/// GitHub requires a job by its own name, and its runs are named after their workflow too.
bool forge_means(const std::string& name, const std::string& job) {
  return job == name || job.ends_with(" / " + name);
}

class Gatekeeper {
public:
  Gatekeeper(const GateRules& rules, const std::optional<Change>& change, std::span<Job> jobs,
             const IsAlwaysSkipped& is_always_skipped)
      : m_rules{rules},
        m_jobs{jobs},
        m_is_always_skipped{is_always_skipped},
        m_has_list{lists_required_jobs(rules, change)} {
    if (change && is_trusted(change->source)) m_forge_names = change->required_jobs.value_or(m_forge_names);
  }

  void settle_jobs() {
    for (auto& job : m_jobs) {
      job.required = is_required(job.stored.run);
    }
    const bool others_failed =
        std::ranges::any_of(m_jobs, [&](const Job& job) { return job.verdict && is_summed_up(job); });
    for (auto& job : m_jobs) job.sums_up = others_failed && job.verdict && is_summary(job.stored.run);
    // A required summary job does not say which jobs it sums up, so all that it could sum up become required.
    if (std::ranges::any_of(
            m_jobs, [&](const Job& job) { return job.required && job.verdict && is_summary(job.stored.run); })) {
      for (auto& job : m_jobs) job.required = job.required || is_summed_up(job);
    } else if (rests_on_one_excuse()) {
      for (auto& job : m_jobs) job.required = job.required || (is_summed_up(job) && job.stored.run.required != false);
    }
  }

  [[nodiscard]] std::vector<Gate::Blocker> blockers() const {
    std::vector<Gate::Blocker> found;
    bool tested = false;
    for (const auto& job : m_jobs) {
      if (!job.required) continue;
      const auto& run = job.stored.run;
      if (const auto why = objection_to(job)) {
        found.push_back({*why, run.job, run.id, why == Why::unproven ? job.verdict->decision.to_prove : ""});
      }
      tested = tested || (run.conclusion != Conclusion::skipped && !run.external);
    }
    const auto await = [&](const std::string& name, auto matches) {
      const bool seen = std::ranges::any_of(m_jobs, [&](const Job& job) { return matches(name, job.stored.run.job); });
      if (!seen && std::ranges::count(found, name, &Gate::Blocker::job) == 0) found.push_back({Why::not_started, name});
    };
    for (const auto& name : m_forge_names) await(name, forge_means);
    for (const auto& name : m_rules.required_jobs) await(name, glob_matches);
    for (const auto& name : m_rules.awaited_jobs) await(name, std::equal_to{});
    // With no list, "nothing has failed" is also true of a head that nothing has tested.
    if (!m_has_list && !tested && found.empty()) found.push_back({Why::not_started, "*"});
    std::ranges::sort(found, {}, [](const Gate::Blocker& one) { return std::tie(one.why, one.job); });
    return found;
  }

private:
  [[nodiscard]] bool is_required(const Run& run) const {
    if (!m_has_list) return run.required != false || !is_trusted(run.source);
    return std::ranges::any_of(m_forge_names, [&](const auto& name) { return forge_means(name, run.job); }) ||
           any_matches(m_rules.required_jobs, run.job);
  }

  /// Whether exactly one job is required, and its failure is excused. It may be an undeclared summary job, which fails
  /// with the same message whatever the cause, so its excuse cannot be relied on alone.
  [[nodiscard]] bool rests_on_one_excuse() const {
    const auto counts = [](const Job& job) { return job.required && !job.stored.run.external; };
    if (std::ranges::count_if(m_jobs, counts) != 1) return false;
    const auto& verdict = std::ranges::find_if(m_jobs, counts)->verdict;
    return verdict && excuses(verdict->decision.label);
  }

  [[nodiscard]] bool is_summary(const Run& run) const {
    return is_trusted(run.source) && (run.summary || any_matches(m_rules.summary_jobs, run.job));
  }

  [[nodiscard]] bool is_summed_up(const Job& job) const {
    const auto& run = job.stored.run;
    // A job that has reported its own end is still one that the forge has started.
    return is_trusted(job.stored.announced_by()) && !run.external && !is_summary(run);
  }

  [[nodiscard]] std::optional<Why> objection_to(const Job& job) const {
    const auto& run = job.stored.run;
    if (!run.ended()) return Why::running;
    if (job.verdict) {
      const auto label = job.verdict->decision.label;
      if (job.sums_up) return std::nullopt;  // The others speak for it.
      if (run.external) return Why::external;
      if (label == Label::introduced) return Why::introduced;
      if (!is_trusted(run.source)) return Why::unconfirmed;
      if (!excuses(label)) return Why::unknown;
      if (job.verdict->masked) return Why::masked;
      if (job.verdict->decision.proven || m_rules.accept_likely_excuses) return std::nullopt;
      return Why::unproven;
    }
    if (!is_trusted(run.source)) return Why::unconfirmed;
    if (run.conclusion == Conclusion::success) return std::nullopt;
    if (run.conclusion == Conclusion::skipped)
      return skip_is_harmless(job) ? std::nullopt : std::optional{Why::skipped};
    return run.conclusion == Conclusion::cancelled ? Why::cancelled : Why::unknown;
  }

  /// A job that is skipped because another failed has not tested the change, however well that one is excused.
  [[nodiscard]] bool skip_is_harmless(const Job& job) const {
    const auto& skipped = job.stored.run;
    if (any_matches(m_rules.required_jobs, skipped.job)) return false;
    const auto may_be_the_cause = [&](const Job& other) {
      const auto& run = other.stored.run;
      const bool ended_later = skipped.finished_at != 0 && run.finished_at > skipped.finished_at + minute;
      return (run.failed() || run.conclusion == Conclusion::cancelled) && !run.external && !ended_later;
    };
    return std::ranges::none_of(m_jobs, may_be_the_cause) || m_is_always_skipped(job.stored.facts.family);
  }

  const GateRules& m_rules;
  std::span<Job> m_jobs;
  const IsAlwaysSkipped& m_is_always_skipped;
  bool m_has_list;
  std::vector<std::string> m_forge_names;
};

std::string sentence_for(const std::vector<Gate::Blocker>& blocking, std::span<const Job> jobs) {
  static constexpr std::array phrases{"failed because of this PR",
                                      "failed, and is not excused",
                                      "failed in an outside system",
                                      "stopped before the change was tested",
                                      "is probably not this PR's fault, but that is not proven",
                                      "was cancelled",
                                      "was skipped, and has not tested the change",
                                      "has only its own word for its result",
                                      "is still running",
                                      "has not started"};
  if (blocking.empty()) {
    const auto excused = std::ranges::count_if(jobs, [](const Job& job) { return job.required && job.verdict; });
    return excused == 0 ? "Every required job has passed."
                        : fmt::format("Every required job has passed or is excused ({} excused).", excused);
  }
  const auto& first = blocking.front();
  if (first.job == "*" && first.run.empty()) return "No job has tested this head yet.";
  const auto rest = std::ssize(blocking) - 1;
  return fmt::format(
      "{} {}{}.{}", backticked(printable(first.job, 60)), phrases.at(static_cast<std::size_t>(first.why)),
      rest == 0 ? "" : fmt::format("; {} {} too", counted(rest, "more job"), rest == 1 ? "blocks" : "block"),
      first.to_prove.empty() ? "" : ' ' + first.to_prove);
}

}  // namespace

bool lists_required_jobs(const GateRules& rules, const std::optional<Change>& change) {
  return !rules.required_jobs.empty() ||
         (change && is_trusted(change->source) && change->required_jobs && !change->required_jobs->empty());
}

Gate decide_gate(const GateRules& rules, const std::optional<Change>& change, std::span<GateJob> jobs,
                 const IsAlwaysSkipped& is_always_skipped) {
  Gatekeeper keeper{rules, change, jobs, is_always_skipped};
  keeper.settle_jobs();
  Gate gate{.blocking = keeper.blockers()};
  gate.summary = sentence_for(gate.blocking, jobs);
  return gate;
}

Gate gate_while_reclassifying() {
  return {{{Why::running, "*"}}, "Verdicts are being reclassified. The gate decides when that has ended."};
}

}  // namespace redcause
