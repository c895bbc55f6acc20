#include "scan/extract/merge.hpp"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "scan/extract/identity.hpp"
#include "scan/extract/signature.hpp"
#include "scan/extract/test_results.hpp"
#include "scan/extract/values.hpp"

namespace redcause {
namespace {

bool names_a_test(const Failure& failure) {
  return !failure.subject.empty() && failure.tier == Tier::cause &&
         (failure.kind == Kind::test || failure.kind == Kind::crash || failure.kind == Kind::timeout);
}

/// Its line gives a place in the source, as in "cart_test.cc:5: Failure", and not the test's result.
bool is_one_check(const Failure& failure) {
  return !failure.file.empty() && has(failure.text, failure.file) && !has(failure.text, failure.subject);
}

/// A wrapper may sum up, without a prefix, what its streams have said.
bool share_a_stream(const Failure& a, const Failure& b) {
  return a.stream == b.stream || a.stream.empty() || b.stream.empty();
}

/// The first pattern that gave a signature, and the distinct lines on which it did.
struct Repeats {
  std::string_view pattern;
  std::set<std::string_view> texts;
};

/// Removes the candidates that `drops` is true for. It sees each once, in order, before any has moved.
template <class Drops>
void drop(std::vector<Candidate>& candidates, Drops drops) {
  std::vector<bool> dropped;
  dropped.reserve(candidates.size());
  for (auto& candidate : candidates) dropped.push_back(drops(candidate));
  std::erase_if(candidates,
                [&](const Candidate& one) { return dropped[static_cast<std::size_t>(&one - candidates.data())]; });
}

/// The mentions of one test.
struct Group {
  Candidate* best;
  std::vector<std::string> patterns;

  [[nodiscard]] bool admits(const Candidate& candidate) const {
    return std::ranges::find(patterns, candidate.failure.pattern) == patterns.end() &&
           share_a_stream(best->failure, candidate.failure) &&
           same_test(best->failure.subject, candidate.failure.subject);
  }

  void add(Candidate& other, const Trace& trace) {
    patterns.push_back(other.failure.pattern);
    const auto worth = [](const Candidate& c) { return std::pair{c.priority, !c.failure.message.empty()}; };
    if (worth(other) > worth(*best)) std::swap(*best, other);
    // A test program may have the name of the failed case that it holds.
    const bool one_tool = tool_of(best->failure.pattern) == tool_of(other.failure.pattern);
    best->yielded = one_tool ? best->yielded || other.yielded : best->yielded && other.yielded;
    best->body_end = std::max(best->body_end, other.body_end);
    auto& kept = best->failure;
    if (trace) trace(other.failure.line, other.failure.pattern, fmt::format("merged into line {}", kept.line));
    if (name_parts(other.failure.subject).size() > name_parts(kept.subject).size())
      kept.subject = other.failure.subject;
    if (kept.message.empty()) kept.message = other.failure.message;
    if (kept.file.empty()) kept.file = other.failure.file;
    if (kept.stream.empty()) kept.stream = other.failure.stream;
    kept.stops = kept.stops || other.failure.stops;
    best->first_seen = std::min(best->first_seen, other.first_seen);
    sign(kept);
  }
};

/// Keeps the best candidate for each line, since patterns that start on different lines may point at the same one.
/// Those that start on the same line are already in order of priority.
void keep_one_for_each_line(std::vector<Candidate>& candidates, const Trace& trace) {
  const auto rank = [](const Candidate& one) { return std::pair{one.failure.tier, -one.priority}; };
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<LineNumber, const Candidate*> winners{candidates.size(), &memory};
  for (const auto& candidate : candidates) {
    auto& winner = winners[candidate.failure.line];
    if (winner == nullptr || (winner->first_seen != candidate.first_seen && rank(candidate) < rank(*winner)) ||
        (winner->failure.tier == Tier::symptom && candidate.failure.tier == Tier::cause)) {
      winner = &candidate;
    }
  }
  drop(candidates, [&](const Candidate& candidate) {
    const auto& winner = *winners[candidate.failure.line];
    // A runner may list several tests above the one error that they share.
    const bool shares_it = names_a_test(candidate.failure) && candidate.first_seen != winner.first_seen &&
                           candidate.failure.pattern == winner.failure.pattern &&
                           candidate.failure.subject != winner.failure.subject;
    const bool lost = &winner != &candidate && !shares_it;
    if (lost && trace) trace(candidate.failure.line, candidate.failure.pattern, "dropped: another pattern took it");
    return lost;
  });
}

/// A test that goes on after a failed assertion is one failure, with all of its distinct reasons.
void join_assertions(std::vector<Candidate>& candidates, const Trace& trace) {
  std::map<std::string_view, std::pair<Candidate*, std::set<Hash>>> last_of_streams;
  drop(candidates, [&](Candidate& candidate) {
    const auto& failure = candidate.failure;
    if (!names_a_test(failure)) return false;
    auto& [last_test, reasons] = last_of_streams[failure.stream];
    if (failure.message.empty() || last_test == nullptr || last_test->step != candidate.step ||
        last_test->failure.pattern != failure.pattern || last_test->failure.subject != failure.subject ||
        last_test->failure.file != failure.file || last_test->yielded || candidate.yielded) {
      reasons = {failure.signature};
      last_test = &candidate;
      return false;
    }
    if (trace) trace(failure.line, failure.pattern, fmt::format("merged into line {}", last_test->failure.line));
    // A check in a loop fails once for each bad row, and often in the same words.
    if (is_one_check(failure)) {
      auto& details = last_test->failure.beyond_excerpt;
      details = hash_of(compared_values_in(failure.message), details);
    }
    if (reasons.insert(failure.signature).second) {
      last_test->failure.message += reason_separator + failure.message;
    }
    return true;
  });
  for (auto& candidate : candidates) {
    if (has(candidate.failure.message, {&reason_separator, 1})) sign(candidate.failure);
  }
}

void group_tests(std::vector<Candidate>& candidates, const Trace& trace) {
  std::map<std::pair<int, Hash>, std::vector<Group>> namesakes;
  const auto peers_of = [&](const Candidate& one) -> auto& {
    return namesakes[{one.step, test_key(one.failure.subject)}];
  };
  std::set<const Candidate*> merged;
  for (auto& candidate : candidates) {
    if (!names_a_test(candidate.failure)) continue;
    auto& peers = peers_of(candidate);
    // Namesakes in different files come in the same order each time that they are listed.
    const auto peer = std::ranges::find_if(peers, [&](const Group& group) { return group.admits(candidate); });
    if (peer == peers.end()) {
      peers.push_back({&candidate, {candidate.failure.pattern}});
    } else {
      peer->add(candidate, trace);
      merged.insert(&candidate);
    }
  }

  drop(candidates, [&](const Candidate& candidate) {
    const auto& failure = candidate.failure;
    const auto says_more = [&](const Group& group) {
      const auto& other = group.best->failure;
      return &other != &failure && share_a_stream(other, failure) && other.subject.size() >= failure.subject.size() &&
             (failure.message.empty() ? !other.message.empty()
                                      : other.message == failure.message && other.subject != failure.subject) &&
             same_test(other.subject, failure.subject);
    };
    if (merged.contains(&candidate)) return true;
    const bool outdone = names_a_test(failure) && std::ranges::any_of(peers_of(candidate), says_more);
    if (outdone && trace) trace(failure.line, failure.pattern, "dropped: another line says more of this test");
    return outdone;
  });
}

/// A test with nothing of its own to say has failed only because a subtest did.
void drop_parents(std::vector<Candidate>& candidates, const Trace& trace) {
  std::set<std::pair<std::string_view, std::string_view>> parents;
  for (const auto& candidate : candidates) {
    const std::string_view name = candidate.failure.subject;
    if (!names_a_test(candidate.failure) || tool_of(candidate.failure.pattern) != "go") continue;
    for (auto slash = name.find('/'); slash != std::string_view::npos; slash = name.find('/', slash + 1)) {
      parents.emplace(candidate.failure.stream, name.substr(0, slash));
    }
  }
  drop(candidates, [&](const Candidate& candidate) {
    const auto& failure = candidate.failure;
    const bool is_parent =
        names_a_test(failure) && failure.message.empty() && parents.contains({failure.stream, failure.subject});
    if (is_parent && trace) trace(failure.line, failure.pattern, "dropped: a subtest of it failed");
    return is_parent;
  });
}

void drop_repeats(std::vector<Candidate>& candidates, const Trace& trace) {
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<Hash, Repeats> seen{candidates.size(), &memory};
  drop(candidates, [&](Candidate& candidate) {
    auto& failure = candidate.failure;
    const auto [place, first] = seen.try_emplace(hash_of(place_of(failure), hash_of(candidate.step, failure.signature)),
                                                 Repeats{failure.pattern});
    auto& [pattern, texts] = place->second;
    const bool new_text = failure.kind == Kind::lint && pattern == failure.pattern && texts.insert(failure.text).second;
    if (first) return false;
    // Give a second lint finding of one sort in a file its own signature, or it would be excused with a first one that
    // trunk has.
    if (new_text) failure.signature = hash_of(std::ssize(texts), failure.signature);
    const bool repeats = !new_text && failure.tier == Tier::cause && failure.kind != Kind::infra;
    if (repeats && trace) trace(failure.line, failure.pattern, "dropped: it repeats an earlier failure");
    return repeats;
  });
}

}  // namespace

std::vector<Candidate> merge_mentions(std::vector<Candidate> candidates, const Trace& trace) {
  if (candidates.size() > 1) {
    keep_one_for_each_line(candidates, trace);
    join_assertions(candidates, trace);
    group_tests(candidates, trace);
    drop_parents(candidates, trace);
    drop_repeats(candidates, trace);
  }
  for (auto& candidate : candidates) shorten(candidate.failure);
  return candidates;
}

}  // namespace redcause
