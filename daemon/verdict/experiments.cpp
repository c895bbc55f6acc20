#include "verdict/experiments.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "model/scan.hpp"

namespace redcause {
namespace {

/// A difference between the change and the base counts once luck would give it less often than this.
constexpr double max_luck = 0.05;

/// The chance of so few failures at the base, if the change made no difference and any failure rate is as likely.
double luck_of(const Experiment& tried) {
  const int failures = tried.failed + 1;
  const int runs = failures + tried.passed;
  const int base_runs = tried.base_failed + tried.base_passed;
  // chances[k] is that of k failures in the runs at the base so far.
  std::vector<double> chances{1};
  for (int done = 0; done < base_runs; ++done) {
    chances.push_back(0);
    for (int k = done; k >= 0; --k) {
      const double rate = (failures + k + 1.0) / (runs + done + 2);
      const auto at = static_cast<std::size_t>(k);
      chances[at + 1] += chances[at] * rate;
      chances[at] *= 1 - rate;
    }
  }
  return std::accumulate(chances.begin(), chances.begin() + tried.base_failed + 1, 0.0);
}

std::string times(int count, int runs) {
  if (runs == 1) return "once";
  if (count == runs) return runs == 2 ? "both times" : fmt::format("all {} times", runs);
  return fmt::format("{} of {} times", count, runs);
}

std::string with_change(const Experiment& tried) {
  return "With the change it failed " + times(tried.failed + 1, tried.failed + 1 + tried.passed);
}

std::string at_base(const Experiment& tried) {
  const int runs = tried.base_failed + tried.base_passed;
  if (tried.base_failed == 0) return runs == 1 ? "at the base it passed" : "at the base it passed " + times(runs, runs);
  return "at the base it failed in the same way" + (runs == 1 ? "" : ' ' + times(tried.base_failed, runs));
}

std::string both_sides(const Experiment& tried) {
  return fmt::format("{}, and {}.", with_change(tried), at_base(tried));
}

Decision introduced(Reason reason, double blame, std::string explanation) {
  return {.label = Label::introduced,
          .reason = reason,
          .action = Action::fix,
          .blame = blame,
          .explanation = std::move(explanation)};
}

Decision excused(Label label, Reason reason, std::string explanation) {
  return {.label = label,
          .reason = reason,
          .action = label == Label::upstream ? Action::wait : Action::none,
          .proven = true,
          .blame = 0.01,
          .explanation = std::move(explanation)};
}

Decision undecided(Reason reason, const Experiment& tried, const std::string& explanation) {
  return {.reason = reason,
          .provisional = true,
          .explanation = tried.doubt.empty() ? explanation : explanation + ' ' + tried.doubt};
}

Decision after_a_pass(const Experiment& tried, bool close) {
  if (tried.base_failed > 0) return excused(Label::flaky, Reason::flaked_at_base, both_sides(tried));
  // The first failure is why anything was tried, so alone it shows no difference.
  if (tried.failed > 0 && luck_of(tried) <= max_luck) {
    return introduced(Reason::new_flake, 0.9, both_sides(tried) + " So the change has made it flaky.");
  }
  if (!close) return excused(Label::flaky, Reason::passed_on_retry, with_change(tried) + ", and passed on a rerun.");
  if (tried.base_passed == 0) {
    return undecided(Reason::maybe_flaky, tried, "It passed on a rerun, but the change is close to it.");
  }
  return introduced(Reason::new_flake, 0.7,
                    both_sides(tried) + " The change is close to it, and may have made it flaky.");
}

Decision with_no_pass(const Experiment& tried) {
  if (tried.base_differed > 0 && tried.base_failed == 0) {
    if (tried.varies || tried.failed == 0) {
      return undecided(Reason::no_evidence, tried, "It fails at the base too, but its details differ from run to run.");
    }
    return introduced(Reason::base_passed, 0.9, "It fails at the base too, but in another way.");
  }
  if (tried.base_failed > 0 && tried.base_passed == 0) {
    return excused(Label::upstream, Reason::broken_at_base, both_sides(tried));
  }
  if (tried.base_failed > 0) {
    if (luck_of(tried) <= max_luck) return introduced(Reason::repeats, 0.9, both_sides(tried));
    return undecided(Reason::maybe_flaky, tried, both_sides(tried) + " Only a pass with the change would excuse it.");
  }
  if (tried.base_passed == 0) return undecided(Reason::base_untested, tried, with_change(tried) + '.');
  if (tried.failed == 0) return undecided(Reason::no_evidence, tried, both_sides(tried));
  return introduced(Reason::base_passed, std::clamp(1 - luck_of(tried), 0.9, 0.99), both_sides(tried));
}

Decision decide(const Experiment& tried, bool close) {
  if (tried.new_test) return introduced(Reason::base_passed, 0.99, "The change adds this test, and it fails.");
  if (tried.passed == 0) return with_no_pass(tried);
  return after_a_pass(tried, close);
}

}  // namespace

bool names_a_changed_file(const Failure& failure, const Files& changed) {
  if (!changed || failure.kind != Kind::test) return false;
  const auto parts = name_parts(failure.subject);
  const auto name = lower(parts.empty() ? "" : parts.back());
  const auto words = split(name, " _-");
  return std::ranges::any_of(*changed, [&](const std::string& path) {
    const auto file = lower(path.substr(path.rfind('/') + 1));
    const auto stem = file.substr(0, file.find('.'));
    const bool is_source = stem != file && !file.ends_with(".md") && !file.ends_with(".rst") && !file.ends_with(".txt");
    return is_source && stem != "test" && std::ranges::count(words, stem) > 0;
  });
}

bool may_have_moved(const Failure& failure, const Files& changed) {
  // A compiled file's lines move with its source, which has the same name up to the dot.
  const auto stem = [](std::string_view path) {
    path.remove_prefix(path.rfind('/') + 1);
    return path.substr(0, path.find('.'));
  };
  return !changed || std::ranges::count(*changed, stem(failure.position), stem) > 0;
}

std::optional<Decision> by_experiment(const Experiments& experiments, const Failure& failure, bool close) {
  const auto tried = std::ranges::find(experiments.results, experiment_key(failure), &Experiment::failure);
  if (tried == experiments.results.end()) return std::nullopt;
  auto decision = decide(*tried, close);
  if (decision.proven && !is_trusted(experiments.source)) {
    decision.proven = false;
    decision.blame = reassuring_blame;
    decision.to_prove =
        "Only the job itself has reported these experiments. A run that the forge confirms would prove it.";
  }
  return decision;
}

}  // namespace redcause
