#include "views/pull.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "store/facts.hpp"
#include "store/heads.hpp"
#include "store/judgements.hpp"
#include "store/recent_heads.hpp"
#include "store/rescans.hpp"
#include "store/retention/pruned_results.hpp"
#include "store/trunks.hpp"
#include "verdict/missing_results.hpp"
#include "views/failure_json.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

void count(const Pull::Job& job, Pull::Counts& counts) {
  const auto conclusion = job.stored.run.conclusion;
  if (job.verdict) {
    ++counts.failed;
    if (!job.sums_up) ++counts.labelled.at(static_cast<std::size_t>(job.verdict->decision.label));
  } else if (!conclusion) {
    ++counts.pending;
  } else {
    ++(conclusion == Conclusion::success   ? counts.passed
       : conclusion == Conclusion::skipped ? counts.skipped
                                           : counts.cancelled);
  }
}

void add_jobs_and_gate(Database& db, const std::vector<RunKey>& keys, const GateRules& rules, Pull& pull) {
  for (const auto key : keys) {
    auto& job = pull.jobs.emplace_back(Pull::Job{load_run(db, key).value()});
    if (job.stored.run.failed()) job.verdict = load_verdict(db, key);
  }
  pull.gate = decide_gate(rules, pull.change, pull.jobs, [&](Hash family) { return is_always_skipped(db, family); });
  for (const auto& job : pull.jobs) count(job, pull.counts);
  if (pull.counts.failed > 0 && is_reclassifying(db)) pull.gate = gate_while_reclassifying();
}

}  // namespace

Pull load_pull(Database& db, const std::string& repo, std::int64_t pr, const GateRules& rules) {
  Pull pull{.repo = repo, .pr = pr, .head = newest_head(db, repo, pr)};
  if (pull.head.empty()) throw NotFound{fmt::format("nothing is known of PR {} of {}", pr, printable(repo))};
  pull.change = find_change(db, repo, pr, pull.head);
  pull.revision = revision_of(db, repo, pr);
  add_jobs_and_gate(db, latest_attempts(db, repo, pull.head, pr), rules, pull);
  if (!lists_required_jobs(rules, pull.change) && (pull.gate.passes() || pull.gate.pending())) {
    const auto recent = load_recent_heads(db, repo, pr, pull.change ? pull.change->branch : "");
    const auto own = load_tested_head(db, repo, pr, pull.head);
    await_expected_jobs(pull.gate, expected_jobs(own, recent, load_gate_clock(db, repo, pr)));
    await_reruns(pull.gate, unretested_jobs(own, load_earlier_heads(db, repo, pr, pull.head)),
                 "failed because of this PR on an earlier push");
  }
  const auto pruned = pruned_jobs(db, repo, pr, pull.head);
  await_reruns(pull.gate, pruned, "had not passed when its run was pruned");
  if (!pruned.empty()) {
    pull.missing =
        fmt::format("{} had not passed before being pruned, and must run again.", counted(std::ssize(pruned), "job"));
  }
  return pull;
}

Pull load_queued_pull(Database& db, const Pull& pull, const std::string& commit, GateRules rules) {
  for (const auto& job : pull.jobs) {
    const auto& run = job.stored.run;
    if (job.required && !run.external && run.conclusion != Conclusion::skipped) rules.awaited_jobs.push_back(run.job);
  }
  Pull queued{.repo = pull.repo, .pr = pull.pr, .head = commit, .change = pull.change, .revision = pull.revision};
  // The forge waits by itself for the outside checks that it requires.
  if (queued.change && queued.change->required_jobs) {
    std::erase_if(*queued.change->required_jobs, [&](const std::string& name) {
      return std::ranges::any_of(
          pull.jobs, [&](const auto& job) { return job.stored.run.external && job.stored.run.job == name; });
    });
  }
  add_jobs_and_gate(db, latest_attempts_outside_pulls(db, pull.repo, commit), rules, queued);
  return queued;
}

PullState state_of(Database& db, const Pull& pull) {
  if (pull.change && pull.change->state) return *pull.change->state;
  return landing_of(db, pull.repo, pull.pr) ? PullState::merged : PullState::open;
}

const Pull::Job* job_to_rebase_for(Database& db, const Pull& pull) {
  const Pull::Job* latest = nullptr;
  Position furthest = 0;
  for (const auto& job : pull.jobs) {
    if (!job.verdict || job.sums_up || job.verdict->decision.action != Action::rebase) continue;
    // A job that names no commit needs trunk's tip.
    const auto& onto = job.verdict->decision.rebase_onto;
    const auto position = onto.empty() ? INT64_MAX : position_of(db, pull.repo, onto);
    if (latest != nullptr && position <= furthest) continue;
    latest = &job;
    furthest = position;
  }
  return latest;
}

bool only_sums_up(Database& db, const StoredRun& stored, const GateRules& rules) {
  const auto& run = stored.run;
  const auto names_it = [&](const std::string& glob) { return glob_matches(glob, run.job); };
  if (stored.facts.pr == 0 || !(run.summary || std::ranges::any_of(rules.summary_jobs, names_it))) return false;
  auto keys = latest_attempts(db, run.repo, run.commit, stored.facts.pr);
  keys.push_back(stored.facts.key);
  Pull pull;
  add_jobs_and_gate(db, keys, rules, pull);
  return pull.jobs.back().sums_up;
}

json::object gate_json(const Gate& gate) {
  json::array blocking;
  for (const auto& [why, job, run, to_prove] : gate.blocking) {
    blocking.push_back(
        json::object{{"job", job}, {"run", or_null(run)}, {"why", name_of(why)}, {"to_prove", or_null(to_prove)}});
  }
  return {{"pass", gate.passes()},
          {"pending", gate.pending()},
          {"summary", gate.summary},
          {"blocking", blocking},
          {"recheck_at", time_or_null(gate.recheck_at)}};
}

json::object pull_json(Database& db, const Pull& pull) {
  const auto& counts = pull.counts;
  json::object totals{{"jobs", pull.jobs.size()},      {"passed", counts.passed},   {"pending", counts.pending},
                      {"cancelled", counts.cancelled}, {"skipped", counts.skipped}, {"failed", counts.failed}};
  for_each_enumerator<Label>([&](Label label, std::string_view name) { totals[name] = counts.with(label); });

  VerdictWriter verdicts{db};
  const auto* furthest = job_to_rebase_for(db, pull);
  json::array jobs;
  for (auto [stored, verdict, required, sums_up] : pull.jobs) {
    if (verdict && furthest != nullptr) verdict->decision.rebase_onto = furthest->verdict->decision.rebase_onto;
    auto job = verdict ? verdicts.json(stored, *verdict) : run_json(stored);
    job.emplace("verdict", nullptr);
    job["required"] = required;
    job["summary"] = sums_up;
    job["external"] = stored.run.external;
    jobs.push_back(std::move(job));
  }
  json::object object{{"repo", pull.repo},
                      {"pr", pull.pr},
                      {"head", pull.head},
                      {"state", name_of(state_of(db, pull))},
                      {"landed", or_null(landing_of(db, pull.repo, pull.pr).value_or(""))},
                      {"author", or_null(pull.change ? pull.change->author : "")},
                      {"revision", pull.revision}};
  object["counts"] = std::move(totals);
  object["gate"] = gate_json(pull.gate);
  object["jobs"] = std::move(jobs);
  return object;
}

}  // namespace redcause
