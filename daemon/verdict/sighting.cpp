#include "verdict/sighting.hpp"

#include <algorithm>
#include <map>

namespace redcause {
namespace {

constexpr int max_commits_searched = 200;

/// The order in which a job usually meets failures. Those with no place in it are -1.
int stage_of(std::int32_t kind) {
  switch (static_cast<Kind>(kind)) {
    case Kind::conflict:
    case Kind::dependency: return 0;
    case Kind::compile:
    case Kind::link: return 1;
    case Kind::test:
    case Kind::crash: return 2;
    default: return -1;
  }
}

}  // namespace

Mark mark_of(const Failure& failure, std::string_view repo, bool stopped_early) {
  return {.identity = identity_of(failure, repo),
          .details = failure.details,
          .subject = failure.subject.empty() ? 0 : test_key(failure.subject),
          .tool = hash_of(tool_of(failure.pattern)),
          .kind = static_cast<std::int32_t>(failure.kind),
          .stops = failure.stops || stopped_early ? 1 : 0};
}

bool Lookout::listed(Hash list, Hash entry) const {
  return list != 0 && std::ranges::binary_search(*m_history.list(list), entry);
}

bool Lookout::named_as_passed(const RunFacts& run) const {
  return m_mark.subject != 0 && stage_of(m_mark.kind) == 2 && listed(run.passed, m_mark.subject);
}

bool Lookout::surely_passed(const RunFacts& run) const {
  const bool went_on = std::ranges::count(run.marks, m_mark.tool, &Mark::tool) > 1;
  return run.green() || named_as_passed(run) || failed_at_a_later_stage(run) || went_on;
}

bool Lookout::failed_at_a_later_stage(const RunFacts& run) const {
  const auto stage = stage_of(m_mark.kind);
  return stage >= 0 && std::ranges::any_of(run.marks, [&](const Mark& other) { return stage_of(other.kind) > stage; });
}

/// Whether a run that failed for other reasons got far enough to have shown this one.
bool Lookout::got_past(const RunFacts& run) const {
  return failed_at_a_later_stage(run) ||
         (std::ranges::none_of(run.marks, &Mark::stops) && std::ranges::count(run.marks, m_mark.tool, &Mark::tool) > 0);
}

State Lookout::in(const RunFacts& run) const {
  if (std::ranges::count(run.marks, m_mark.identity, &Mark::identity) > 0) return State::fail;
  const bool is_test = m_mark.subject != 0 && stage_of(m_mark.kind) == 2;
  // A test that fails for another reason may not have got as far as this one.
  if (is_test && std::ranges::count(run.marks, m_mark.subject, &Mark::subject) > 0) return State::unseen;
  if (named_as_passed(run)) return State::pass;
  // Other patterns may have missed this failure there, or named it otherwise.
  if (!run.green() && !(got_past(run) && m_history.scanned_alike(run.key))) return State::unseen;
  if (is_test && listed(run.skipped, m_mark.subject)) return State::unseen;
  return is_test && listed(run.listing, m_mark.tool) ? State::unlisted : State::pass;
}

Sighting Lookout::in(Position position, std::span<const RunFacts> runs) const {
  struct Shard {
    bool failed = false, passed = false, unlisted = false;
  };
  std::map<int, Shard> shards;
  Sighting failing{State::fail, position, {}};
  Sighting passing{State::unseen, position, {}};
  int expected = 0;
  bool named = false;
  for (const auto& run : runs) {
    const auto state = in(run);
    auto& shard = shards[run.shard];
    expected = std::max(expected, run.shards);
    shard.failed = shard.failed || state == State::fail;
    shard.passed = shard.passed || state == State::pass;
    shard.unlisted = shard.unlisted || state == State::unlisted;
    named = named || (state == State::pass && named_as_passed(run));
    if (state != State::unseen) (state == State::fail ? failing : passing).runs.push_back(run.id);
  }
  const auto count = [&](auto predicate) {
    return std::ranges::count_if(shards, [&](const auto& entry) { return predicate(entry.second); });
  };
  if (count([](Shard shard) { return shard.failed && !shard.passed; }) > 0) return failing;
  if (!failing.runs.empty()) {
    failing.state = State::both;
    failing.runs.insert(failing.runs.end(), passing.runs.begin(), passing.runs.end());
    return failing;
  }
  const auto passed = count([](Shard shard) { return shard.passed; });
  const auto green = count([](Shard shard) { return shard.passed || shard.unlisted; });
  const bool whole = green == std::ssize(shards) && (expected > 0 ? green >= expected : shards.contains(m_shard));
  if (named || (whole && passed > 0)) {
    passing.state = State::pass;
  } else if (green > 0) {
    passing.state = passed > 0 ? State::partly : State::unlisted;
  }
  return passing;
}

Sighting Lookout::at(Hash family, Position position) const {
  Sighting found{.position = position};
  m_history.walk_commits(Lane::trunk, family, position, position, [&](Position, auto runs) {
    found = in(position, runs);
    return false;
  });
  return found;
}

Sighting Lookout::nearest(Hash family, Position from, Position to) const {
  Sighting found;
  int searched = 0;
  m_history.walk_commits(Lane::trunk, family, from, to, [&](Position position, auto runs) {
    if (auto here = in(position, runs); here.state >= State::pass) found = std::move(here);
    return found.state == State::unseen && ++searched < max_commits_searched;
  });
  return found;
}

}  // namespace redcause
