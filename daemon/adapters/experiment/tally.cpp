#include "adapters/experiment/tally.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <re2/re2.h>

#include "model/verdict.hpp"

namespace redcause {
namespace {

// How many runs are worth making while they are cheap. A test that fails half the time then seldom looks steady.
constexpr int reruns_for_steady_failure = 3;
constexpr int base_runs_for_steady_pass = 2;
constexpr int base_runs_for_steady_failure = 3;
constexpr int runs_to_find_flake = 8;
constexpr int passes_for_rare_flake = 3;

bool is_failure(TrialOutcome outcome) {
  return outcome == TrialOutcome::same || outcome == TrialOutcome::other_details;
}

/// Whether it failed there for want of something, which says more of the copy than of the commit.
bool lacked_something(const Trial& trial, const Failure& failure) {
  static const RE2 missing{
      "(?i)no such file|not found|ENOENT|cannot (?:find|import|load|open)|no module named|ImportError|does not exist"};
  return std::ranges::any_of(trial.failures, [&](const Failure& other) {
    return same_subject(other, failure) && RE2::PartialMatch(other.text + ' ' + other.message, missing);
  });
}

/// Two assertions of one test can fail with the same words.
bool failed_at_another_line(const Trial& trial, const Failure& failure) {
  return !failure.position.empty() && std::ranges::any_of(trial.failures, [&](const Failure& other) {
    return other.signature == failure.signature && !other.position.empty() && other.position != failure.position;
  });
}

std::string why_unreached(const Trial& trial) {
  if (trial.failures.empty()) return "skipped it";
  return fmt::format("stopped earlier, with {}; if the base needs a step of its own first, give that as `--setup`",
                     backticked(trial.failures.front().text));
}

}  // namespace

bool Tally::may_be_chance() const {
  const auto kind = m_failure.kind;
  return kind != Kind::compile && kind != Kind::link && kind != Kind::lint;
}

void Tally::add(Site site, bool whole, const Trial& trial) {
  site == Site::base ? add_at_base(whole, trial) : add_with_change(site, whole, trial);
}

void Tally::add_with_change(Site site, bool whole, const Trial& trial) {
  const auto outcome = trial.outcome(m_failure);
  auto& counts = site == Site::fresh_copy ? m_fresh : whole ? m_rerun : m_alone;
  ++counts.runs;
  // A copy may lack what the command needs, and then fails in its own way.
  if (site == Site::fresh_copy && outcome == TrialOutcome::other_details && !m_varies && !m_failure.nameless) return;
  if (is_failure(outcome)) ++counts.failed;
  m_varies = m_varies || outcome == TrialOutcome::other_details;
  // A stamp or half-made file left by the first run can hide an error. So its absence is a pass only in a fresh copy.
  const bool is_gone =
      outcome == TrialOutcome::absent && !is_test(m_failure) && trial.passed && site == Site::fresh_copy;
  if (outcome == TrialOutcome::passed || is_gone) {
    ++counts.passed;
  } else if (whole && outcome == TrialOutcome::absent) {
    m_absent_in_rerun = true;
    m_rerun_doubt = is_test(m_failure) ? "A rerun lacked the failure, but did not name the test as run and passed."
                                       : "A rerun lacked the failure, but no run in a fresh copy has passed.";
  }
}

void Tally::add_at_base(bool whole, const Trial& trial) {
  auto outcome = trial.outcome(m_failure);
  if (outcome == TrialOutcome::other_details && lacked_something(trial, m_failure)) outcome = TrialOutcome::unreached;
  if (outcome == TrialOutcome::same && !m_suspicion.may_have_moved && failed_at_another_line(trial, m_failure))
    outcome = TrialOutcome::other_details;
  auto& counts = whole ? m_base : m_base_alone;
  ++counts.runs;
  auto doubt = trial.doubt;
  if (doubt.empty() && !trial.missing_file.empty() && may_be_chance()) {
    doubt = fmt::format("lacked {}, which git does not have; make it with `--setup`", backticked(trial.missing_file));
  }
  // A filter that matches nothing exits with 0 too.
  if (outcome == TrialOutcome::passed || (whole && outcome == TrialOutcome::absent)) {
    if (whole || m_alone.failed + m_alone.passed > 0) ++counts.passed;
  } else if (doubt.empty() && outcome == TrialOutcome::same) {
    ++counts.failed;
  } else if (!whole) {
    return;
  } else if (doubt.empty() && outcome == TrialOutcome::other_details && !m_failure.nameless) {
    ++m_base_differed;
  } else {
    if (doubt.empty() && is_failure(outcome)) doubt = "failed too, but neither log says what failed";
    m_base_doubt = fmt::format("The run at the base {}.", doubt.empty() ? why_unreached(trial) : doubt);
  }
}

Experiment Tally::result() const {
  // Alone, a test may fail for want of another's set-up, or pass because no other disturbs it.
  const bool same_alone = m_alone.passed == 0;
  const bool only_flakes_alone = m_alone.passed > 0 && m_rerun.passed + m_fresh.passed > 0;
  const int passed = passes_only_where_it_ran_before() ? 0 : m_rerun.passed + m_fresh.passed;
  return {.failure = experiment_key(m_failure),
          .failed = m_alone.failed + m_rerun.failed + m_fresh.failed,
          .passed = passed > 0 ? passed + m_alone.passed : 0,
          .base_failed = m_base.failed + (m_base.failed > 0 || only_flakes_alone ? m_base_alone.failed : 0),
          .base_differed = m_base_differed,
          .base_passed = m_base.passed + (same_alone || only_flakes_alone ? m_base_alone.passed : 0),
          .varies = m_varies,
          .new_test = m_suspicion.new_test,
          .doubt = m_base_doubt.empty() ? m_rerun_doubt : m_base_doubt};
}

std::optional<Plan> Tally::next_run(bool may_use_checkout) const {
  if (m_suspicion.new_test || m_failure.kind == Kind::conflict) return std::nullopt;
  if (auto plan = may_use_checkout ? next_in_checkout() : std::nullopt) return plan;
  const bool passed = m_rerun.passed + m_fresh.passed > 0;
  const bool needs_fresh_start = passed ? !m_suspicion.only_documentation : m_absent_in_rerun;
  if (needs_fresh_start && m_fresh.runs == 0) return Plan{.site = Site::fresh_copy, .essential = true};
  return passed && !passes_only_where_it_ran_before() ? next_after_a_pass() : next_with_no_pass();
}

std::optional<Plan> Tally::next_in_checkout() const {
  const int runs = m_alone.runs + m_rerun.runs;
  if (m_rerun.passed > 0 || m_absent_in_rerun) return std::nullopt;
  const bool fails_alone = m_alone.failed == m_alone.runs;
  if (runs == 0 || (!fails_alone && m_rerun.runs == 0)) return Plan{.whole = !fails_alone, .essential = true};
  const int failures = m_alone.failed + m_rerun.failed;
  if (!may_be_chance() || failures >= reruns_for_steady_failure || runs >= runs_to_find_flake) return std::nullopt;
  return Plan{.whole = !fails_alone};
}

std::optional<Plan> Tally::next_after_a_pass() const {
  const auto tried = result();
  if (m_suspicion.only_documentation || tried.base_failed > 0) return std::nullopt;
  const int base_runs = m_base.runs + m_base_alone.runs;
  if (base_runs < runs_to_find_flake && m_base_doubt.empty()) {
    const bool shows_alone = m_alone.failed > 0 && m_alone.passed > 0 && m_base_alone.passed == m_base_alone.runs;
    return Plan{.site = Site::base, .whole = !shows_alone, .essential = m_suspicion.close && base_runs == 0};
  }
  // Whether it fails so much more often with the change that the change is the cause.
  const bool is_rare = tried.failed == 0 && m_fresh.passed >= passes_for_rare_flake;
  if (m_suspicion.close || is_rare || tried.base_passed == 0 || !fresh_copy_works()) return std::nullopt;
  return m_fresh.runs < runs_to_find_flake ? std::optional{Plan{.site = Site::fresh_copy}} : std::nullopt;
}

std::optional<Plan> Tally::next_with_no_pass() const {
  const auto tried = result();
  const bool fails_alone = m_alone.runs > 0 && m_alone.failed == m_alone.runs;
  const bool alone_tells = fails_alone && m_base_alone.passed + m_base_alone.failed == m_base_alone.runs;
  if (m_base.runs == 0 && tried.base_passed == 0) {
    // Only the whole command at the base can excuse it.
    return Plan{.site = Site::base, .whole = !fails_alone || m_base_alone.runs > 0, .essential = true};
  }
  if (!may_be_chance() || !m_base_doubt.empty() || m_base_differed > 0) return std::nullopt;
  const bool flakes_at_base = m_base.failed + m_base_alone.failed > 0 && tried.base_passed > 0;
  if (flakes_at_base || passes_only_where_it_ran_before()) {
    const int enough = flakes_at_base ? runs_to_find_flake : reruns_for_steady_failure;
    if (m_fresh.runs < enough && fresh_copy_works()) return Plan{.site = Site::fresh_copy};
  }
  // A change can turn a flake into a sure failure with the same message, and then the base passes now and then.
  const int wanted = tried.base_failed == 0           ? base_runs_for_steady_pass
                     : m_suspicion.only_documentation ? 1
                     : m_suspicion.close              ? runs_to_find_flake
                                                      : base_runs_for_steady_failure;
  if (m_base.runs + m_base_alone.runs >= wanted) return std::nullopt;
  return Plan{.site = Site::base, .whole = !alone_tells};
}

}  // namespace redcause
