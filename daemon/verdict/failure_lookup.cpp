#include "verdict/failure_lookup.hpp"

#include <algorithm>
#include <map>

namespace redcause {
namespace {

constexpr int max_commits_searched = 100;

}  // namespace

bool FailureLookup::listed(Hash list, Hash entry) const {
  return list != 0 && std::ranges::binary_search(*m_context.history.list(list), entry);
}

bool FailureLookup::named_as_passed(const IndexedRun& run) const {
  return is_test() && listed(run.passed, m_key.subject);
}

bool FailureLookup::surely_passed(const IndexedRun& run) const {
  const bool went_on = run.failures_from(m_key.tool) > 1;
  return run.green() || named_as_passed(run) || failed_in_a_later_phase(run) || went_on;
}

bool FailureLookup::failed_in_a_later_phase(const IndexedRun& run) const {
  return phase_of(m_key) != Phase::none && run.last_phase > phase_of(m_key);
}

/// Whether a run that failed for other reasons got far enough to have shown this one.
bool FailureLookup::got_past(const IndexedRun& run) const {
  const bool same_tool = m_key.tool != hash_of("") && run.failures_from(m_key.tool) > 0;
  return failed_in_a_later_phase(run) || (!run.stopped && same_tool);
}

State FailureLookup::in(const IndexedRun& run) const {
  if (run.find(m_key.identity) != nullptr) return State::fail;
  // A test that fails for another reason may not have got as far as this one.
  if (is_test() && run.fails_in(m_key.subject)) return State::unseen;
  if (named_as_passed(run)) return State::pass;
  // Other patterns may have missed this failure there, or named it otherwise.
  if (!run.green() && !(got_past(run) && m_context.history.scanned_alike(run.key))) return State::unseen;
  if (is_test() && listed(run.skipped, m_key.subject)) return State::unseen;
  return is_test() && listed(run.listing, m_key.tool) ? State::unlisted : State::pass;
}

StateAtCommit FailureLookup::in(Position position, RunContext::Runs runs) const {
  struct Shard {
    bool failed = false, passed = false, unlisted = false, named = false;
  };
  std::map<int, Shard> shards;
  StateAtCommit failing{State::fail, position};
  StateAtCommit passing{State::unseen, position};
  int expected = 0;
  for (const auto& run : runs) {
    const auto state = in(run);
    auto& shard = shards[run.shard];
    expected = std::max(expected, run.shards);
    shard.failed = shard.failed || state == State::fail;
    shard.passed = shard.passed || state == State::pass;
    shard.unlisted = shard.unlisted || state == State::unlisted;
    shard.named = shard.named || (state == State::pass && named_as_passed(run));
    if (state != State::unseen) (state == State::fail ? failing : passing).runs.push_back(run.id);
    if (state != State::fail) continue;
    const auto& theirs = *run.find(m_key.identity);
    failing.likeness = std::max(failing.likeness, likeness(m_key.details, theirs.details));
    if (m_key.position != 0 && theirs.position != 0 && m_key.position != theirs.position)
      failing.at_another_line = true;
  }
  const auto count = [&](auto predicate) {
    return std::ranges::count_if(shards, [&](const auto& entry) { return predicate(entry.second); });
  };
  const auto own = shards.find(m_context.run.shard);
  // A test runs in one shard only. If this very job passed it, the one that failed it is another configuration.
  const bool passed_here = own != shards.end() && own->second.named && !own->second.failed;
  if (!passed_here && count([](Shard shard) { return shard.failed && !shard.passed; }) > 0) return failing;
  if (!passed_here && !failing.runs.empty()) {
    failing.state = State::both;
    failing.runs.insert(failing.runs.end(), passing.runs.begin(), passing.runs.end());
    return failing;
  }
  const auto passed = count([](Shard shard) { return shard.passed; });
  const auto green = count([](Shard shard) { return shard.passed || shard.unlisted; });
  const bool whole = green == std::ssize(shards) && (expected > 0 ? green >= expected : own != shards.end());
  if (count([](Shard shard) { return shard.named; }) > 0 || (whole && passed > 0)) {
    passing.state = State::pass;
  } else if (green > 0) {
    passing.state = passed > 0 ? State::partly : State::unlisted;
  }
  return passing;
}

StateAtCommit FailureLookup::at(Hash family, Position position) const {
  return in(position, m_context.first_tested(family, position, position));
}

StateAtCommit FailureLookup::nearest(Hash family, Position from, Position to) const {
  const Position step = from <= to ? 1 : -1;
  for (int searched = 0; searched < max_commits_searched && (to - from) * step >= 0; ++searched) {
    const auto runs = m_context.first_tested(family, from, to);
    if (runs.empty()) break;
    if (auto here = in(runs.front().position, runs); here.state >= State::pass) return here;
    from = runs.front().position + step;
  }
  return {};
}

}  // namespace redcause
