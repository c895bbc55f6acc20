#include "extract/merge.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "extract/signature.hpp"
#include "extract/test_results.hpp"

namespace redcause {
namespace {

bool names_a_test(const Failure& failure) {
  return !failure.subject.empty() && failure.tier == Tier::cause &&
         (failure.kind == Kind::test || failure.kind == Kind::crash || failure.kind == Kind::timeout);
}

/// The lines on which the first pattern to give some signature gave it.
struct Repeats {
  std::string pattern;
  std::set<std::string> texts;
};

struct Group {
  Candidate best;
  std::vector<std::string> patterns;

  [[nodiscard]] bool admits(const Candidate& candidate) const {
    return std::ranges::find(patterns, candidate.failure.pattern) == patterns.end() &&
           same_test(best.failure.subject, candidate.failure.subject);
  }

  void add(Candidate other, const Trace& trace) {
    patterns.push_back(other.failure.pattern);
    const auto worth = [](const Candidate& c) { return std::pair{c.priority, !c.failure.message.empty()}; };
    if (worth(other) > worth(best)) std::swap(best, other);
    // A test program may have the name of the failed case that it holds.
    const bool one_tool = tool_of(best.failure.pattern) == tool_of(other.failure.pattern);
    best.yielded = one_tool ? best.yielded || other.yielded : best.yielded && other.yielded;
    best.body_end = std::max(best.body_end, other.body_end);
    auto& kept = best.failure;
    if (trace) trace(other.failure.line, other.failure.pattern, fmt::format("merged into line {}", kept.line));
    if (name_parts(other.failure.subject).size() > name_parts(kept.subject).size())
      kept.subject = other.failure.subject;
    if (kept.message.empty()) kept.message = other.failure.message;
    if (kept.file.empty()) kept.file = other.failure.file;
    kept.stops = kept.stops || other.failure.stops;
    best.first_seen = std::min(best.first_seen, other.first_seen);
    sign(kept);
  }
};

/// Patterns that start on different lines may point at the same one. Of those that start together, the most telling
/// came first.
void keep_one_for_each_line(std::vector<Candidate>& candidates, const Trace& trace) {
  const auto rank = [](const Candidate& one) { return std::pair{one.failure.tier, -one.priority}; };
  std::map<LineNumber, const Candidate*> winners;
  for (const auto& candidate : candidates) {
    auto& winner = winners[candidate.failure.line];
    if (winner == nullptr || (winner->first_seen != candidate.first_seen && rank(candidate) < rank(*winner)) ||
        (winner->failure.tier == Tier::symptom && candidate.failure.tier == Tier::cause)) {
      winner = &candidate;
    }
  }
  std::vector<Candidate> kept;
  kept.reserve(winners.size());
  for (auto& candidate : candidates) {
    if (winners[candidate.failure.line] == &candidate) {
      kept.push_back(std::move(candidate));
    } else if (trace) {
      trace(candidate.failure.line, candidate.failure.pattern, "dropped: another pattern took it");
    }
  }
  candidates = std::move(kept);
}

/// A test that goes on after a failed assertion is one failure, with all of its distinct reasons.
void join_assertions(std::vector<Candidate>& candidates, const Trace& trace) {
  std::vector<Candidate> joined;
  joined.reserve(candidates.size());
  Candidate* last_test = nullptr;
  std::set<Hash> reasons;
  for (auto& candidate : candidates) {
    const auto& failure = candidate.failure;
    if (!names_a_test(failure) || failure.message.empty() || last_test == nullptr ||
        last_test->step != candidate.step || last_test->failure.pattern != failure.pattern ||
        last_test->failure.subject != failure.subject || last_test->failure.file != failure.file ||
        last_test->yielded || candidate.yielded) {
      auto& added = joined.emplace_back(std::move(candidate));
      if (!names_a_test(added.failure)) continue;
      reasons = {added.failure.signature};
      last_test = &added;
      continue;
    }
    if (trace) trace(failure.line, failure.pattern, fmt::format("merged into line {}", last_test->failure.line));
    if (reasons.insert(failure.signature).second) {
      last_test->failure.message += reason_separator + failure.message;
    }
  }
  for (auto& candidate : joined) {
    if (has(candidate.failure.message, {&reason_separator, 1})) sign(candidate.failure);
  }
  candidates = std::move(joined);
}

std::vector<Candidate> group_tests(std::vector<Candidate> candidates, const Trace& trace) {
  std::vector<Group> groups;
  groups.reserve(candidates.size());
  std::map<std::pair<int, Hash>, std::vector<std::size_t>> namesakes;
  for (auto& candidate : candidates) {
    if (names_a_test(candidate.failure)) {
      auto& peers = namesakes[{candidate.step, test_key(candidate.failure.subject)}];
      // Namesakes in different files come in the same order each time that they are listed.
      const auto peer = std::ranges::find_if(peers, [&](auto index) { return groups[index].admits(candidate); });
      if (peer != peers.end()) {
        groups[*peer].add(std::move(candidate), trace);
        continue;
      }
      peers.push_back(groups.size());
    }
    std::vector patterns{candidate.failure.pattern};
    groups.push_back({std::move(candidate), std::move(patterns)});
  }

  std::vector<Group*> kept;
  for (auto& group : groups) {
    const auto& failure = group.best.failure;
    const auto says_more = [&](auto index) {
      const auto& other = groups[index].best.failure;
      return &other != &failure && other.subject.size() >= failure.subject.size() &&
             (failure.message.empty() ? !other.message.empty()
                                      : other.message == failure.message && other.subject != failure.subject) &&
             same_test(other.subject, failure.subject);
    };
    if (names_a_test(failure) &&
        std::ranges::any_of(namesakes[{group.best.step, test_key(failure.subject)}], says_more)) {
      if (trace) trace(failure.line, failure.pattern, "dropped: another line says more of this test");
    } else {
      kept.push_back(&group);
    }
  }
  std::vector<Candidate> result;
  result.reserve(kept.size());
  for (auto* group : kept) result.push_back(std::move(group->best));
  return result;
}

}  // namespace

std::vector<Candidate> merge_mentions(std::vector<Candidate> candidates, const Trace& trace) {
  keep_one_for_each_line(candidates, trace);
  join_assertions(candidates, trace);

  std::vector<Candidate> result;
  result.reserve(candidates.size());
  std::map<std::pair<int, Hash>, Repeats> seen;
  for (auto& candidate : group_tests(std::move(candidates), trace)) {
    auto& failure = candidate.failure;
    auto& [pattern, texts] = seen[{candidate.step, failure.signature}];
    const bool first = texts.empty();
    if (first) pattern = failure.pattern;
    const bool new_text = pattern == failure.pattern && texts.insert(failure.text).second;
    if (!first && failure.kind == Kind::lint && new_text) {
      // A second finding of one sort in a file must not hide behind a first that trunk has.
      failure.signature = hash_of(std::ssize(texts), failure.signature);
    } else if (!first && failure.tier == Tier::cause && failure.kind != Kind::infra) {
      if (trace) trace(failure.line, failure.pattern, "dropped: it repeats an earlier failure");
      continue;
    }
    shorten(failure);
    result.push_back(std::move(candidate));
  }
  return result;
}

}  // namespace redcause
