#include "verdict/bisection.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/sorted.hpp"

namespace redcause {
namespace {

struct Cause {
  double before;
  double after;
  double prior;
};

/// A commit breaks the test, makes it flaky, or makes a flake worse.
constexpr auto with_culprit = std::to_array<Cause>({{0, 1, 0.45},
                                                    {0, 0.7, 0.05},
                                                    {0, 0.45, 0.06},
                                                    {0, 0.25, 0.06},
                                                    {0, 0.12, 0.02},
                                                    {0.2, 1, 0.005},
                                                    {0.05, 0.6, 0.005}});
/// It was there all along. In Google's study of culprit finding, two ranges in five had no culprit.
constexpr auto with_no_culprit = std::to_array<Cause>(
    {{1, 1, 0.1}, {0.7, 0.7, 0.04}, {0.45, 0.45, 0.07}, {0.25, 0.25, 0.07}, {0.1, 0.1, 0.05}, {0.03, 0.03, 0.02}});

constexpr double certainty = 0.985;
/// Candidates for the next run are taken from about 40 places, so that choosing one takes time linear in the range.
constexpr double share_between_tries = 1.0 / 40;

double entropy(double chance) {
  return chance <= 0 || chance >= 1 ? 0 : -chance * std::log2(chance) - (1 - chance) * std::log2(1 - chance);
}

}  // namespace

Bisection::Bisection(int last) : m_skipped(static_cast<std::size_t>(last) + 1) {
  for (const auto& [before, after, prior] : with_no_culprit) m_hypotheses.push_back({0, before, after, prior});
  for (int culprit = 1; culprit <= last; ++culprit) {
    for (const auto& [before, after, prior] : with_culprit)
      m_hypotheses.push_back({culprit, before, after, prior / last});
  }
}

void Bisection::observe(int commit, bool failed) {
  double total = 0;
  for (auto& one : m_hypotheses) total += one.probability *= failed ? one.rate_at(commit) : 1 - one.rate_at(commit);
  for (auto& one : m_hypotheses) one.probability /= total;
}

std::vector<Bisection::Answer> Bisection::answers() const {
  std::vector<Answer> all(1);
  for (const auto& one : m_hypotheses) {
    if (one.culprit != all.back().last) {
      const bool joins = one.culprit > 1 && m_skipped[static_cast<std::size_t>(one.culprit) - 1];
      if (!joins) all.push_back({.first = one.culprit});
      all.back().last = one.culprit;
    }
    all.back().probability += one.probability;
  }
  return all;
}

bool Bisection::is_settled() const {
  return std::ranges::max(answers(), {}, &Answer::probability).probability >= certainty;
}

std::vector<int> Bisection::commits_worth_trying() const {
  std::vector<int> commits{0};
  double share = 0;
  const auto all = answers();
  const double all_culprits = 1 - all.front().probability;
  for (const auto& [first, last, probability] : all) {
    if (first == 0) continue;
    share += probability;
    if (share < share_between_tries * all_culprits) continue;
    share = 0;
    commits.insert(commits.end(), {first - 1, last});
  }
  commits.push_back(all.back().last);
  std::erase_if(commits, [&](int commit) { return m_skipped[static_cast<std::size_t>(commit)]; });
  sort_without_repeats(commits);
  return commits;
}

int Bisection::next_commit() const {
  int best = -1;
  double best_gain = -1;
  for (const int commit : commits_worth_trying()) {
    // The expected information gain: the entropy of the run's result, less its mean entropy under each hypothesis.
    double fails = 0;
    double remaining = 0;
    for (const auto& one : m_hypotheses) {
      fails += one.probability * one.rate_at(commit);
      remaining += one.probability * entropy(one.rate_at(commit));
    }
    if (const double gain = entropy(fails) - remaining; gain > best_gain) {
      best = commit;
      best_gain = gain;
    }
  }
  return best;
}

}  // namespace redcause
