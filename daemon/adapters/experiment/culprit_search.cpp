#include "adapters/experiment/culprit_search.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "adapters/experiment/copy_runner.hpp"
#include "adapters/experiment/runner_flags.hpp"
#include "base/error.hpp"
#include "model/verdict.hpp"
#include "verdict/bisection.hpp"

namespace redcause {
namespace {

constexpr std::int64_t default_runs = 300;
/// A test that fails one time in six shows in this many runs 99 times in 100.
constexpr int runs_to_see_failure = 25;
constexpr Seconds least_time_limit{600};
constexpr std::size_t max_suspects = 10;

/// The good commit, and then the first parents up to the bad one.
std::vector<std::string> commits_of(const CulpritQuestion& question) {
  const auto& checkout = question.checkout;
  if (question.good == question.bad) throw InputError{"--good and --bad are the same commit"};
  if (checkout.git({"merge-base", "--is-ancestor", question.good, question.bad}).status != 0) {
    throw InputError{fmt::format("the good commit {} is not an ancestor of the bad one, {}{}", short_sha(question.good),
                                 short_sha(question.bad), checkout.advice_if_shallow())};
  }
  std::vector commits{question.good};
  const auto listed = checkout.git({"rev-list", "--first-parent", "--reverse", question.good + ".." + question.bad});
  for (const auto commit : split(listed.out, "\n")) commits.emplace_back(commit);
  return commits;
}

Difference difference_over(const CulpritQuestion& question) {
  const auto& checkout = question.checkout;
  const auto date = checkout.git_line({"log", "-1", "--no-show-signature", "--format=%ct", question.good});
  return {.files = checkout.changed_between(question.good, question.bad), .since = std::stoll(date)};
}

bool is_meant_by(const std::string& words, const Failure& failure) {
  return is_named_by(failure, from_hex(words).value_or(0)) || has(failure.subject, words) || has(failure.text, words);
}

std::string doubt_about(const Trial& trial) {
  if (!trial.missing_file.empty()) {
    return fmt::format("lacked {}, which git does not have; make it with `--setup`", backticked(trial.missing_file));
  }
  return trial.log.starts_with("cannot run ") ? "did not start: " + printable(trim(trial.log), 200) : trial.doubt;
}

class CulpritSearch {
public:
  CulpritSearch(const CulpritQuestion& question, Matcher& matcher)
      : m_question{question},
        m_commits{commits_of(question)},
        m_last{static_cast<int>(m_commits.size()) - 1},
        m_difference{difference_over(question)},
        m_runner{question.checkout, m_difference, question.setup, matcher},
        m_command{without_test_caches(question.command)},
        m_bisection{m_last} {
    m_command.variables[in_experiment_variable] = "1";
  }

  CulpritAnswer run() {
    if (!choose_failure()) return m_answer;
    for (int commit = 0; !m_bisection.is_settled() && has_budget() && (commit = m_bisection.next_commit()) >= 0;) {
      observe(commit, try_commit(commit));
    }
    conclude();
    return m_answer;
  }

private:
  struct Seen {
    int failed = 0;
    int passed = 0;
    int unreached = 0;
  };

  [[nodiscard]] bool has_budget() const {
    const auto [runs, seconds] = m_question.budget;
    return m_answer.runs < (runs != 0 ? runs : default_runs) && (seconds == 0 || m_spent < Seconds{seconds});
  }

  [[nodiscard]] const std::string& id_of(int commit) const { return m_commits.at(static_cast<std::size_t>(commit)); }

  Trial try_commit(int commit) {
    auto limit = m_answer.runs == 0 ? Seconds::max() : std::max(3 * m_longest, least_time_limit);
    if (m_question.budget.seconds != 0) limit = std::min(limit, Seconds{m_question.budget.seconds} - m_spent);
    m_runner.move_to(id_of(commit));
    auto trial = m_runner.run(m_command, limit);
    if (trial.leaked) throw InputError{fmt::format("the run at {} {}", short_sha(id_of(commit)), trial.doubt)};
    ++m_answer.runs;
    m_spent += trial.took;
    if (trial.doubt.empty()) m_longest = std::max(m_longest, trial.took);
    const auto result = trial.passed ? "passed" : trial.failures.empty() ? trial.doubt : trial.failures.front().text;
    m_question.on_progress(
        fmt::format("run {}, at {}: {}", m_answer.runs, short_sha(id_of(commit)), printable(result, 100)));
    return trial;
  }

  /// Runs the bad commit until it shows a failure to follow.
  bool choose_failure() {
    std::vector<Trial> at_bad;
    std::vector<Failure> candidates;
    while (candidates.empty() && std::ssize(at_bad) < runs_to_see_failure && has_budget()) {
      const auto& trial = at_bad.emplace_back(try_commit(m_last));
      check_bad_commit(trial);
      std::ranges::copy_if(trial.failures, std::back_inserter(candidates),
                           [&](const Failure& failure) { return is_meant_by(m_question.failure, failure); });
    }
    if (candidates.empty()) return false;
    m_answer.failure = candidates.front();
    if (has_budget()) {
      const auto at_good = try_commit(0);
      const auto fresh = std::ranges::find_if(
          candidates, [&](const Failure& one) { return at_good.outcome(one) != TrialOutcome::same; });
      if (fresh != candidates.end()) m_answer.failure = *fresh;
      m_details_matter =
          at_good.outcome(*m_answer.failure) == TrialOutcome::other_details && !m_answer.failure->nameless;
      m_doubt_at_good = doubt_about(at_good);
      observe(0, at_good);
    }
    for (const auto& trial : at_bad) observe(m_last, trial);
    m_question.on_progress("following " + printable(m_answer.failure->text, 160));
    return true;
  }

  void check_bad_commit(const Trial& trial) const {
    if (!trial.passed && trial.failures.empty()) throw InputError{"the run at the bad commit " + trial.doubt};
    if (m_answer.runs == 1 && !trial.missing_file.empty()) {
      m_question.on_progress(fmt::format("the command lacked {}, which git does not have; `--setup` can make it",
                                         backticked(trial.missing_file)));
    }
  }

  /// Whether the trial has the wanted failure. Its values may change from commit to commit, so they are compared only
  /// if the good commit has the same failure with other values.
  [[nodiscard]] bool shows_failure(const Trial& trial) const {
    const auto& wanted = *m_answer.failure;
    return std::ranges::any_of(trial.failures, [&](const Failure& one) {
      if (wanted.nameless) return one.nameless;
      return one.signature == wanted.signature && (!m_details_matter || one.details == wanted.details);
    });
  }

  void observe(int commit, const Trial& trial) {
    auto& seen = m_seen[commit];
    const bool failed = shows_failure(trial);
    if (failed || trial.outcome(*m_answer.failure) != TrialOutcome::unreached) {
      ++(failed ? seen.failed : seen.passed);
      m_bisection.observe(commit, failed);
      return;
    }
    // Another test may have flaked and stopped the run, but a build that broke will break again.
    const bool may_be_chance = std::ranges::any_of(trial.failures, is_test);
    if (++seen.unreached > (may_be_chance ? 1 : 0) + seen.failed + seen.passed) {
      m_bisection.skip(commit);
      ++m_answer.skipped;
    }
  }

  void conclude() {
    const bool ever_passed = std::ranges::any_of(m_seen, [](const auto& one) { return one.second.passed > 0; });
    if (!ever_passed && !m_doubt_at_good.empty()) throw InputError{"the run at the good commit " + m_doubt_at_good};
    m_answer.settled = m_bisection.is_settled();
    m_answer.flaky =
        std::ranges::any_of(m_seen, [](const auto& one) { return one.second.failed * one.second.passed > 0; });
    auto answers = m_bisection.answers();
    m_answer.no_culprit = answers.front().probability;
    std::ranges::stable_sort(answers, std::greater{}, &Bisection::Answer::probability);
    answers.resize(m_answer.settled ? 1 : std::min(answers.size(), max_suspects));
    for (const auto& [first, last, probability] : answers) {
      for (int commit = first; commit != 0 && commit <= last; ++commit) {
        m_answer.suspects.push_back({id_of(commit), probability / (last - first + 1)});
      }
    }
  }

  const CulpritQuestion& m_question;
  std::vector<std::string> m_commits;
  int m_last;
  Difference m_difference;
  CopyRunner m_runner;
  Invocation m_command;
  Bisection m_bisection;
  std::map<int, Seen> m_seen;
  bool m_details_matter = false;
  std::string m_doubt_at_good;
  Seconds m_spent{}, m_longest{};
  CulpritAnswer m_answer;
};

}  // namespace

CulpritAnswer find_culprit(const CulpritQuestion& question, Matcher& matcher) {
  return CulpritSearch{question, matcher}.run();
}

}  // namespace redcause
