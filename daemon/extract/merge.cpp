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
    auto& kept = best.failure;
    if (trace) trace(other.failure.line, other.failure.pattern, fmt::format("merged into line {}", kept.line));
    if (name_parts(other.failure.subject).size() > name_parts(kept.subject).size())
      kept.subject = other.failure.subject;
    if (kept.message.empty()) kept.message = other.failure.message;
    if (kept.file.empty()) kept.file = other.failure.file;
    kept.stops = kept.stops || other.failure.stops;
    best.yielded = best.yielded || other.yielded;
    best.first_seen = std::min(best.first_seen, other.first_seen);
    sign(kept);
  }
};

std::vector<Candidate> group_tests(std::vector<Candidate> candidates, const Trace& trace) {
  std::vector<Group> groups;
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

  std::vector<Candidate> result;
  for (const auto& group : groups) {
    const auto& failure = group.best.failure;
    const auto says_more = [&](auto index) {
      const auto& other = groups[index].best.failure;
      return &other != &failure && same_test(other.subject, failure.subject) &&
             other.subject.size() >= failure.subject.size() &&
             (failure.message.empty() ? !other.message.empty()
                                      : other.message == failure.message && other.subject != failure.subject);
    };
    if (names_a_test(failure) &&
        std::ranges::any_of(namesakes[{group.best.step, test_key(failure.subject)}], says_more)) {
      if (trace) trace(failure.line, failure.pattern, "dropped: another line says more of this test");
    } else {
      result.push_back(group.best);
    }
  }
  return result;
}

}  // namespace

std::vector<Candidate> merge_mentions(std::vector<Candidate> candidates, const Trace& trace) {
  // Of the patterns that took one line, the most telling came first.
  std::set<LineNumber> lines;
  std::erase_if(candidates, [&](const Candidate& candidate) {
    const bool taken = candidate.failure.line > 0 && !lines.insert(candidate.failure.line).second;
    if (taken && trace) trace(candidate.failure.line, candidate.failure.pattern, "dropped: another pattern took it");
    return taken;
  });

  std::vector<Candidate> result;
  std::map<std::pair<int, Hash>, std::set<std::string>> seen;
  for (auto& candidate : group_tests(std::move(candidates), trace)) {
    auto& failure = candidate.failure;
    auto& texts = seen[{candidate.step, failure.signature}];
    const bool first = texts.empty();
    const bool new_text = texts.insert(failure.text).second;
    if (!first && failure.kind == Kind::lint && new_text && has(failure.text, failure.file)) {
      // A second finding of one sort in a file must not hide behind a first that trunk has.
      failure.signature = hash_of(std::ssize(texts), failure.signature);
    } else if (!first && failure.tier == Tier::cause && failure.kind != Kind::infra) {
      if (trace) trace(failure.line, failure.pattern, "dropped: it repeats an earlier failure");
      continue;
    }
    result.push_back(std::move(candidate));
  }
  return result;
}

}  // namespace redcause
