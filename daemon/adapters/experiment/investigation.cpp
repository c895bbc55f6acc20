#include "adapters/experiment/investigation.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "adapters/experiment/base_cache.hpp"
#include "adapters/experiment/copy_runner.hpp"
#include "adapters/experiment/runner_flags.hpp"
#include "adapters/experiment/tally.hpp"
#include "base/error.hpp"
#include "verdict/experiments.hpp"
#include "verdict/relatedness.hpp"

namespace redcause {
namespace {

constexpr std::int64_t default_runs = 20;
constexpr double default_share = 2;  ///< Of the failed run's own time.
constexpr Seconds least_budget{3};
/// A first build at the base can take far longer than the user's own, which had little left to do.
constexpr Seconds least_time_limit{600};
constexpr std::size_t max_tests_looked_up = 50;

struct Record {
  Site site;
  bool whole;
  Trial trial;
};

std::set<std::string> keys_of(const Trial& trial) {
  std::set<std::string> keys;
  for (const auto& failure : trial.failures) keys.insert(experiment_key(failure));
  return keys;
}

/// Whether the checkout has the test's file or name, and the base has not.
bool is_new_test(const Question& question, const Failure& failure) {
  const auto parts = name_parts(failure.subject);
  if (!is_test(failure) || parts.empty()) return false;
  const auto& checkout = question.checkout;
  const std::string name{trim(parts.back().substr(0, parts.back().find_first_of("[(", 1)))};
  const auto holds_name = [&](const std::string& file) {
    std::error_code unknown;
    const auto path = checkout.root() / file;
    return is_regular_file(path, unknown) && file_size(path, unknown) < 1'000'000 && has(read_file(path), name);
  };
  if (std::ranges::none_of(question.difference.files, holds_name)) return false;
  return checkout.git({"grep", "--quiet", "--fixed-strings", "--word-regexp", "-e", name, question.base}).status == 1 &&
         checkout.git({"grep", "--quiet", "--fixed-strings", "--word-regexp", "--untracked", "-e", name}).status == 0;
}

class Investigation {
public:
  Investigation(const Question& question, Trial first, Matcher& matcher)
      : m_question{question}, m_matcher{matcher}, m_first{std::move(first)}, m_command{question.command} {
    m_command.variables[in_experiment_variable] = "1";
    if (question.remember) {
      // The changed files are part of the key, since a cached run was checked for leaks of those files only.
      m_cache.emplace(question.base, question.command, question.setup + '\n' + join(question.difference.files, "\n"));
    }
    track(m_first.failures);
  }

  std::vector<TriedRun> run() {
    while (const auto plan = next_run()) carry_out(*plan);
    std::vector<TriedRun> runs{tried(m_first)};
    std::set<std::set<std::string>> seen{keys_of(m_first)};
    for (const auto& [site, whole, trial] : m_records) {
      if (site == Site::checkout && whole && !trial.passed && seen.insert(keys_of(trial)).second) {
        runs.push_back(tried(trial));
      }
    }
    return runs;
  }

private:
  void track(const std::vector<Failure>& failures) {
    const ChangedFiles changed{m_question.difference.files};
    const auto command = join(m_command.words, " ");
    for (const auto& failure : failures) {
      const auto is_tracked = [&](const Tally& tally) { return same_subject(tally.failure(), failure); };
      if (!m_records.empty() && std::ranges::any_of(m_tallies, is_tracked)) continue;
      const Suspicion suspicion{.only_documentation = m_question.difference.files.empty() ||
                                                      changed.are_unrelated_documents(command, failure),
                                .close = changed.relatedness(failure) == Relatedness::close ||
                                         names_a_changed_file(failure, m_question.difference.files),
                                .new_test = m_tallies.size() < max_tests_looked_up && is_new_test(m_question, failure),
                                .may_have_moved = may_have_moved(failure, m_question.difference.files)};
      auto& tally = m_tallies.emplace_back(failure, suspicion);
      for (const auto& [site, whole, trial] : m_records) tally.add(site, whole, trial);
    }
  }

  [[nodiscard]] Seconds time_allowed() const {
    const auto given = m_question.budget.seconds;
    return given != 0 ? Seconds{given} : std::max(default_share * m_first.took, least_budget);
  }

  [[nodiscard]] Seconds time_limit() const {
    return (m_question.budget.seconds != 0 ? time_allowed() : std::max(3 * m_first.took, least_time_limit)) - m_spent;
  }

  [[nodiscard]] bool affordable(const Plan& plan) const {
    const auto runs = m_question.budget.runs != 0 ? m_question.budget.runs : default_runs;
    if (m_runs >= runs || time_limit() <= Seconds{}) return false;
    if (plan.essential) return true;
    // The base is still to come, and may take two runs.
    if (plan.site == Site::checkout && m_runs + 2 >= runs) return false;
    // The cached runs at the base were enough last time, so make no optional ones now.
    if (plan.site == Site::base && m_recalled && m_base_runs == 0) return false;
    const auto known = m_last_took.find(plan.whole);
    const auto expected = known != m_last_took.end() ? known->second : m_first.took;
    return m_spent + expected <= (plan.site == Site::checkout ? time_allowed() / 2 : time_allowed());
  }

  /// The earliest site that some failure wants, with as much of the command as any of them needs.
  [[nodiscard]] std::optional<Plan> next_run() const {
    const bool can_narrow = narrowed(m_command, m_first.failures).has_value();
    std::optional<Plan> chosen;
    for (const auto& tally : m_tallies) {
      for (const bool in_checkout : {!m_left_checkout, false}) {
        auto plan = tally.next_run(in_checkout);
        if (plan) plan->whole = plan->whole || !can_narrow;
        if (!plan || !affordable(*plan) || (plan->site == Site::base && !m_base_fault.empty())) continue;
        if (!chosen || plan->site < chosen->site) chosen = plan;
        if (plan->site == chosen->site) chosen->whole = chosen->whole || plan->whole;
        break;
      }
    }
    return chosen;
  }

  void carry_out(const Plan& plan) {
    auto command = without_test_caches(m_command);
    // The whole log at the base must be comparable with the first, line by line.
    if (plan.site != Site::base || !plan.whole) command = naming_passes(std::move(command), m_first.failures);
    if (!plan.whole) command = *narrowed(std::move(command), m_first.failures);
    m_left_checkout = m_left_checkout || plan.site != Site::checkout;
    if (plan.site == Site::base && recall_base()) return;
    static constexpr std::array places{"again", "in a fresh copy of the change", "at the base"};
    m_question.on_progress(fmt::format("running {} {}", plan.whole ? "the command" : "the failed tests",
                                       places.at(static_cast<std::size_t>(plan.site))));
    auto trial = run_at(plan.site, command);
    ++m_runs;
    m_spent += m_last_took[plan.whole] = trial.took;
    if (plan.site == Site::base) {
      ++m_base_runs;
      if (m_cache) m_cache->add(cache_variant(plan.whole), trial);
    }
    record({plan.site, plan.whole, std::move(trial)});
  }

  Trial run_at(Site site, const Invocation& command) {
    if (site == Site::checkout) return {m_matcher, run_process(command, {.limit = time_limit()})};
    auto& runner = site == Site::base ? m_at_base : m_at_change;
    const bool is_new = !runner;
    if (is_new) runner.emplace(m_question.checkout, m_question.difference, m_question.setup, m_matcher);
    try {
      if (site == Site::fresh_copy) runner->move_to_change();
      if (site == Site::base && is_new) runner->move_to(m_question.base);
    } catch (const InputError& error) {
      Trial nothing{m_matcher, {}};
      nothing.failures.clear();
      nothing.doubt = std::string{"could not be made: "} + error.what();
      if (site == Site::base) m_base_fault = fmt::format("The run at the base {}.", nothing.doubt);
      return nothing;
    }
    return runner->run(command, time_limit());
  }

  [[nodiscard]] Hash cache_variant(bool whole) const {
    Hash variant = 0;
    for (const auto& key : whole ? std::set<std::string>{} : keys_of(m_first)) variant = hash_of(key, variant);
    return variant;
  }

  /// Returns whether the cache had anything new.
  bool recall_base() {
    if (!m_cache || m_recalled || m_base_runs > 0) return false;
    for (const bool whole : {false, true}) {
      for (auto& trial : m_cache->load(cache_variant(whole), m_matcher)) {
        m_recalled = true;
        record({Site::base, whole, std::move(trial)});
      }
    }
    if (m_recalled) m_question.on_progress("remembering how it went at the base");
    return m_recalled;
  }

  void record(Record record) {
    // Also track a failure that first appears in a rerun.
    if (record.site == Site::checkout && record.whole) track(record.trial.failures);
    for (auto& tally : m_tallies) tally.add(record.site, record.whole, record.trial);
    m_records.push_back(std::move(record));
  }

  [[nodiscard]] TriedRun tried(const Trial& run) const {
    Experiments experiments;
    for (const auto& failure : run.failures) {
      auto tally = std::ranges::find(m_tallies, experiment_key(failure),
                                     [](const Tally& one) { return experiment_key(one.failure()); });
      if (tally == m_tallies.end()) {
        tally = std::ranges::find_if(m_tallies, [&](const Tally& one) { return same_subject(one.failure(), failure); });
      }
      auto& result = experiments.results.emplace_back(tally->result());
      result.failure = experiment_key(failure);
      if (!m_base_fault.empty()) result.doubt = m_base_fault;
      if (result.doubt.empty() && m_base_runs == 0 && !m_recalled)
        result.doubt = "The budget allowed no run at the base.";
    }
    std::set<Hash> printed;
    for (const auto& [site, whole, trial] : m_records) {
      experiments.went_green = experiments.went_green || (site != Site::base && whole && trial.passed);
      if (site != Site::base || !whole || !trial.doubt.empty()) continue;
      std::ranges::set_intersection(trial.scan.digest.printed, run.scan.digest.printed,
                                    std::inserter(printed, printed.end()));
    }
    for (const auto hash : printed) experiments.base_printed.push_back(to_hex(hash));
    return {run.log, std::move(experiments)};
  }

  const Question& m_question;
  Matcher& m_matcher;
  Trial m_first;
  Invocation m_command;
  std::vector<Tally> m_tallies;
  std::vector<Record> m_records;
  std::optional<BaseCache> m_cache;
  std::optional<CopyRunner> m_at_base, m_at_change;
  std::string m_base_fault;
  bool m_left_checkout = false;
  bool m_recalled = false;
  std::int64_t m_runs = 0;
  std::int64_t m_base_runs = 0;
  Seconds m_spent{};
  std::map<bool, Seconds> m_last_took;  // By whether it was the whole command.
};

}  // namespace

std::vector<TriedRun> investigate(const Question& question, Trial first, Matcher& matcher) {
  return Investigation{question, std::move(first), matcher}.run();
}

}  // namespace redcause
