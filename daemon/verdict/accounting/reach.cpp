#include "verdict/accounting/reach.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "scan/extract/stages.hpp"
#include "verdict/relatedness.hpp"

namespace redcause {
namespace {

using enum Stage::Is;

/// A stage that only one of two green runs has depends on something else, such as a cache.
constexpr std::size_t wanted_green_runs = 2;
constexpr int max_green_runs_searched = 4;
constexpr std::int64_t max_removed_tests = 10;
constexpr int max_searched = 100;
constexpr Time max_age = 30 * day;

/// The latest green runs of the job on trunk that have a log, at or before the base.
std::vector<RunFacts> green_runs(History& history, const TestedChange& tested) {
  const auto& own = tested.facts;
  std::vector<RunFacts> found;
  int searched = 0;
  int green = 0;
  const auto take = [&](const RunFacts& run) {
    if (!run.green() || run.shard != own.shard || run.commit == own.commit) return;
    ++green;
    if (run.scanned && found.size() < wanted_green_runs) found.push_back(run);
  };
  const auto goes_on = [&] {
    return found.size() < wanted_green_runs && green < max_green_runs_searched && ++searched < max_searched;
  };
  if (tested.base > 0) {
    history.walk_trunk(own.family, tested.base, tested.base - whole_chain, [&](Position, auto runs) {
      std::ranges::for_each(runs, take);
      return goes_on();
    });
  } else {
    history.walk_trunk_in_time(own.family, own.started, own.started - max_age, [&](const RunFacts& run) {
      take(run);
      return goes_on();
    });
  }
  return found;
}

bool is_test_file(std::string_view path) {
  const auto name = lower(path);
  return has(name, "test") || has(name, "spec") || name.ends_with(".rs") || name.ends_with(".t");
}

/// Sets a run beside green runs of its job.
class Comparison {
public:
  Comparison(History& history, const TestedChange& tested, const Scan& scan, std::span<const JudgedFailure> failures,
             const WitnessLogs& witnesses, std::span<const RunFacts> greens)
      : m_history{history},
        m_tested{tested},
        m_own{scan.reach},
        m_witnesses{witnesses},
        m_greens{greens},
        m_green{history.reach(greens.front().key)} {
    for (const auto& [failure, decision] : failures) {
      m_failed_tests.insert(test_key(failure.subject));
      // A report's lines are not the log's.
      const auto line = tool_of(failure.pattern) == "junit-xml" || failure.line == 0 ? scan.lines : failure.line;
      m_failed_at = std::max(m_failed_at, line);
    }
  }

  [[nodiscard]] std::string shortfall() const {
    if (const auto* stage = m_own.recorded ? first_missing_stage() : nullptr) {
      const auto* noun = stage->is == step ? "the step " : stage->is == test ? "the test " : "";
      return fmt::format("Green runs go on to {}{}, and this run did not.", noun, backticked(stage->name));
    }
    if (lacks_tests()) {
      return fmt::format("Green runs report {}, and this run reported {}.", counted(m_green.tests, "test"),
                         m_own.tests == 0 ? "none" : fmt::format("only {}", m_own.tests));
    }
    const auto unreported = m_tested.run.junit ? unreported_tests() : 0;
    return unreported > 0 ? fmt::format("This run's reports lack {} that green runs pass.", counted(unreported, "test"))
                          : "";
  }

private:
  [[nodiscard]] bool listed(Hash list, Hash entry) const {
    return list != 0 && std::ranges::binary_search(*m_history.list(list), entry);
  }

  [[nodiscard]] bool reached(const RunFacts& run, const Stage& stage) const {
    if (stage.is != test) return listed(run.printed, stage.hash);
    return listed(run.passed, stage.hash) || listed(run.skipped, stage.hash) || m_failed_tests.contains(stage.hash);
  }

  /// The green run's stages after the last that this run shared with it before it failed.
  [[nodiscard]] std::span<const Stage> stages_ahead(std::ptrdiff_t& stand_ins) const {
    for (const auto& stage : m_own.stages | std::views::reverse) {
      if (stage.line > m_failed_at || stage.is == totals || stage.is == test) continue;
      const auto shared = std::ranges::find(m_green.stages, stage.hash, &Stage::hash);
      if (shared != m_green.stages.end()) return {shared + 1, m_green.stages.end()};
      if (!reached(m_greens.front(), stage)) ++stand_ins;
    }
    return m_green.stages;
  }

  [[nodiscard]] const Stage* first_missing_stage() const {
    // A step or command that the green runs lack is taken for one of theirs, renamed or with other arguments. So each
    // makes up for one missing stage.
    std::ptrdiff_t stand_ins = 0;
    std::vector<const Stage*> missing;
    for (const auto& stage : stages_ahead(stand_ins)) {
      if (stage.is == totals) continue;
      if (!reached(m_tested.facts, stage)) {
        if (stage.is == test || --stand_ins < 0) missing.push_back(&stage);
      } else if (stage.is != step) {
        // A later stage of this step ran, so the step was not cut short. Reaching a later step shows nothing, since
        // steps can be set to run even after a failure.
        while (!missing.empty() && missing.back()->is != step) missing.pop_back();
      }
    }
    const auto found = std::ranges::find_if(missing, [&](const Stage* stage) {
      return reached(m_greens.back(), *stage) && !(stage->is == test ? test_is_gone(*stage) : was_removed(*stage));
    });
    return found == missing.end() ? nullptr : *found;
  }

  /// Whether the change removed the stage: a witness reached it despite failing alike, and the change edits tests or
  /// CI.
  [[nodiscard]] bool was_removed(const Stage& stage) const {
    return m_witnesses.printed(stage.hash) &&
           (edits_tests(m_tested.files) || touches_ci_or_dependencies(m_tested.files));
  }

  [[nodiscard]] bool test_is_gone(const Stage& stage) const {
    if (m_own.went_on || is_resharded() || (m_witnesses.passed(stage.hash) && edits_tests(m_tested.files))) return true;
    // The change's own edit of a test's file is no sign, since it may as well have broken the test.
    return trunk_has_changed([&](const Files& files) {
      return files && std::ranges::any_of(*files, [&](const std::string& file) {
               return is_test_file(file) && has(stage.name, std::filesystem::path{file}.stem().native());
             });
    });
  }

  [[nodiscard]] bool lacks_tests() const {
    if (!m_own.recorded || m_own.tests >= m_green.tests) return false;
    if (m_own.totals >= m_green.totals) {
      const bool removed_here = edits_tests(m_tested.files) && !m_witnesses.printed(test_count_hash(m_own.tests));
      return !m_own.went_on && m_tested.facts.shard == 0 && !removed_here &&
             !trunk_may_have_removed(m_green.tests - m_own.tests, m_green.tests);
    }
    // With two totals after the failure, another suite ran after the one that failed.
    return std::ranges::count_if(
               m_own.stages, [&](const Stage& stage) { return stage.is == totals && stage.line > m_failed_at; }) < 2;
  }

  /// How many of the green run's tests this run lacks, less its new tests, which may be the same ones renamed. It
  /// counts because a JUnit report does not give the order of its tests.
  [[nodiscard]] std::int64_t unreported_tests() const {
    const auto& own = m_tested.facts;
    if (is_resharded()) return 0;
    const auto green = m_history.list(m_greens.front().passed);
    const bool may_remove = edits_tests(m_tested.files);
    const auto lacking = std::ranges::count_if(*green, [&](Hash key) {
      const Stage stage{.is = test, .hash = key};
      return !reached(own, stage) && reached(m_greens.back(), stage) && !(may_remove && m_witnesses.passed(key));
    });
    const auto renamed = std::ranges::count_if(*m_history.list(own.passed), [&](Hash key) {
      return !std::ranges::binary_search(*green, key) && (m_witnesses.empty() || m_witnesses.passed(key));
    });
    return lacking <= renamed || trunk_may_have_removed(lacking, std::ssize(*green)) ? 0 : lacking - renamed;
  }

  /// Whether a trunk commit since the green run edits tests, and so may have removed the missing ones. That is not
  /// believed if most of a large suite is missing.
  [[nodiscard]] bool trunk_may_have_removed(std::int64_t lacking, std::int64_t all) const {
    if (lacking > max_removed_tests && lacking * 2 > all) return false;
    return trunk_has_changed([](const Files& files) { return files && edits_tests(files); });
  }

  [[nodiscard]] bool is_resharded() const {
    const auto& own = m_tested.facts;
    const auto& green = m_greens.front();
    if (own.shard == 0) return false;
    return own.shards != green.shards ||
           !std::ranges::includes(*m_history.list(green.passed), *m_history.list(own.passed));
  }

  /// If the files are not known, they may include tests.
  static bool edits_tests(const Files& files) { return !files || std::ranges::any_of(*files, is_test_file); }

  /// Whether it holds for the files of any commit between the green run and the base.
  template <class Test>
  [[nodiscard]] bool trunk_has_changed(Test holds) const {
    const auto green = m_greens.front().position;
    for (auto position = m_tested.base; position > std::max(green, m_tested.base - max_searched); --position) {
      if (const auto commit = m_history.commit_at(position); commit && holds(commit->files)) return true;
    }
    return false;
  }

  History& m_history;
  const TestedChange& m_tested;
  const Reach& m_own;
  const WitnessLogs& m_witnesses;
  std::span<const RunFacts> m_greens;
  Reach m_green;
  std::set<Hash> m_failed_tests;
  LineNumber m_failed_at = 0;
};

}  // namespace

std::string what_did_not_run(History& history, const TestedChange& tested, const Scan& scan,
                             std::span<const JudgedFailure> failures, const WitnessLogs& witnesses) {
  if (scan.stopped_early) return "The test runner stopped at a failure, so later tests did not run.";
  if (tested.run.cut_short) return "The failure kept the job's later steps from running.";
  if (std::ranges::any_of(failures, [](const JudgedFailure& judged) { return judged.failure.stops; })) {
    return "The failure stopped the job, so what comes after it did not run.";
  }
  // A scan that was made before stages were recorded has no reach to compare.
  if (!scan.reach.recorded && !tested.run.junit) return {};
  const auto greens = green_runs(history, tested);
  return greens.empty() ? "" : Comparison{history, tested, scan, failures, witnesses, greens}.shortfall();
}

}  // namespace redcause
