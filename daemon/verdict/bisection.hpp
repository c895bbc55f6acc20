// Weighs which commit brought a failure in, from runs that may pass or fail by chance.
#pragma once

#include <vector>

namespace redcause {

/// Commits are numbered along first parents: 0 is the good one, and `last` the bad one.
class Bisection {
public:
  /// The commits from `first` to `last`, which cannot be told apart. Both are 0 for "no culprit".
  struct Answer {
    int first = 0;
    int last = 0;
    double probability = 0;
  };

  explicit Bisection(int last);

  void observe(int commit, bool failed);
  /// The failure cannot show at this commit, as when it does not build.
  void skip(int commit) { m_skipped.at(static_cast<std::size_t>(commit)) = true; }

  /// "No culprit" first, and then the commits in order.
  [[nodiscard]] std::vector<Answer> answers() const;
  [[nodiscard]] bool is_settled() const;
  /// Where a run is expected to tell most; -1 if none can be made.
  [[nodiscard]] int next_commit() const;

private:
  /// The failure has one rate before the culprit, and another from it on. For "no culprit", that is 0.
  struct Hypothesis {
    int culprit = 0;
    double before = 0;
    double after = 0;
    double probability = 0;

    [[nodiscard]] double rate_at(int commit) const { return commit >= culprit ? after : before; }
  };

  [[nodiscard]] std::vector<int> commits_worth_trying() const;

  std::vector<Hypothesis> m_hypotheses;  // By culprit.
  std::vector<bool> m_skipped;
};

}  // namespace redcause
