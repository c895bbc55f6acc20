#include "verdict/dossier.hpp"

#include <algorithm>
#include <map>

namespace redcause {
namespace {

// A failure that trunk has had for weeks has a long record, and only its nearest part is read.
constexpr int earlier_occurrences = 40;
constexpr int later_occurrences = 8;
constexpr Time max_wait_for_evidence = 14 * day;
/// An isolated failure's next pass must come this soon, or a fix could hide among the commits between.
constexpr Position max_commits_to_pass = 8;

/// In a job that shows new flakes this often, one new failure is as likely another.
constexpr std::int64_t min_new_flakes = 3;
constexpr double min_new_flake_rate = 0.002;

/// The index of the first of `parties` that overlaps this one, which is added if there is none.
std::size_t place_among(std::vector<Party>& parties, const Party& party) {
  const auto found = std::ranges::find_if(parties, [&](const Party& other) { return other.overlaps(party); });
  if (found != parties.end()) return static_cast<std::size_t>(found - parties.begin());
  parties.push_back(party);
  return parties.size() - 1;
}

void count_events(Dossier::Record& record) {
  std::vector<Party> breakers;
  for (const auto& other : record.others) {
    if (other.broke) place_among(breakers, other.party);
  }
  std::vector<Party> parties;
  std::map<std::pair<std::size_t, Hash>, int> halves;
  for (const auto& other : record.others) {
    // Where one PR has broken it, another's single failure is as likely the same again.
    const bool on_trunk = other.lane == Lane::trunk;
    if (other.chance == 0 || (other.chance == 1 && !on_trunk && !breakers.empty())) continue;
    auto& best =
        halves[on_trunk ? std::pair{0UL, other.commit} : std::pair{place_among(parties, other.party) + 1, Hash{}}];
    if (best == 0) record.event_runs.push_back(other.run_id);
    best = std::max(best, other.chance);
    record.confirmed = record.confirmed || on_trunk || other.chance == 2;
    record.isolated_on_trunk = record.isolated_on_trunk || (on_trunk && breakers.empty());
  }
  for (const auto& [source, count] : halves) record.events += count / 2.0;
  record.fragile = breakers.size() >= 2 && static_cast<double>(breakers.size()) >= 2 * record.events;
}

}  // namespace

Dossier::Dossier(History& source, const JudgeSettings& chosen, const Accused& change, const Failure& judged,
                 const Mark& mark, std::span<const RunFacts> same_head, std::size_t failures_in_run)
    : history{source},
      settings{chosen},
      accused{change},
      failure{judged},
      identity{mark.identity},
      family{change.facts.family},
      lookout{source, mark, change.facts.shard},
      related{relatedness(change.files, judged)},
      failure_count{failures_in_run} {
  read_attempts(same_head);
}

void Dossier::read_attempts(std::span<const RunFacts> same_head) {
  const auto& own = accused.facts;
  std::map<Hash, std::vector<RunFacts>> siblings;
  for (const auto& run : same_head) {
    const auto state = lookout.in(run);
    if (run.family != own.family) {
      attempts.sibling_failed = attempts.sibling_failed || state == State::fail;
      if (run.trusted()) siblings[run.family].push_back(run);
    } else if (state == State::fail) {
      // Tests move between shards from one attempt to the next, but the shards of one attempt are not retries.
      const bool is_twin = run.shard != own.shard && std::ranges::any_of(same_head, [&](const RunFacts& other) {
                             return other.family == own.family && other.attempt == run.attempt &&
                                    lookout.in(other) == State::fail &&
                                    (other.shard == own.shard || other.shard < run.shard);
                           });
      attempts.sibling_failed = attempts.sibling_failed || is_twin;
      if (is_twin) continue;
      attempts.failed.push_back(run.id);
      attempts.first = attempts.first && std::tie(run.attempt, run.time) >= std::tie(own.attempt, own.time);
    } else if (run.trusted() && run.lane == own.lane && state == State::pass) {
      note_pass(run);
    }
  }
  // An earlier pass on a base that is not known says little once the failure has come twice.
  const auto pass = std::ranges::find(same_head, attempts.passed, &RunFacts::id);
  if (pass != same_head.end() && attempts.failed.size() > 1 && pass->attempt < own.attempt && !on_trunk() &&
      (pass->position == 0 || own.position == 0)) {
    attempts.passed.clear();
  }
  attempts.sibling_passed = std::ranges::any_of(
      siblings, [&](const auto& entry) { return lookout.in(0, entry.second).state == State::pass; });
}

void Dossier::note_pass(const RunFacts& run) {
  const auto& own = accused.facts;
  const bool later = std::tie(run.attempt, run.started) > std::tie(own.attempt, own.started);
  const bool side_by_side = run.attempt == own.attempt && run.started < own.time && own.started < run.time;
  if (side_by_side || ((run.shard != own.shard || (run.shards != own.shards && run.attempt == own.attempt)) &&
                       (run.attempt <= own.attempt || !lookout.named_as_passed(run))))
    return;
  if (!lookout.surely_passed(run)) {
    attempts.absent_later = attempts.absent_later || later;
  } else if (run.position != own.position && run.position != 0 && own.position != 0) {
    // What cannot flake, and fails on a newer base, may well be the change and the new base together.
    if (may_be_chance() || (run.position > own.position && run.position - own.position < whole_chain))
      attempts.passed_elsewhere = run;
  } else if (attempts.passed.empty()) {
    // With no base named, trunk may have moved since an earlier pass.
    const bool same_base = on_trunk() || (own.position != 0 && run.position != 0);
    if (same_base || later ||
        (may_be_chance() && failure.kind != Kind::opaque && failure.kind != Kind::error && !close()))
      attempts.passed = run.id;
  }
}

bool Dossier::may_be_chance() const {
  const auto kind = failure.kind;
  return kind != Kind::compile && kind != Kind::link && kind != Kind::lint && kind != Kind::conflict &&
         kind != Kind::compatibility && kind != Kind::dependency;
}

bool Dossier::job_has_new_flakes() const {
  const auto volume = history.volume(family, accused.facts.time - 13 * week, accused.facts.time);
  return volume.flaked >= min_new_flakes &&
         static_cast<double>(volume.flaked) >= min_new_flake_rate * static_cast<double>(volume.runs);
}

const Sighting& Dossier::at_base() {
  if (!m_at_base) {
    m_at_base = accused.base == 0 ? Sighting{} : lookout.at(family, accused.base);
    if (accused.base != 0 && m_at_base->state < State::pass) {
      // Another PR's job may not have run the test, so trunk's failures on both sides outrank its pass.
      const auto fails_towards = [&](Position step) {
        return lookout.nearest(family, accused.base + step, accused.base + step * settings.reach_commits).state ==
               State::fail;
      };
      auto others = other_pulls_at_base();
      if (others.state == State::pass && !(fails_towards(-1) && fails_towards(+1))) m_at_base = std::move(others);
    }
  }
  return *m_at_base;
}

Sighting Dossier::other_pulls_at_base() {
  Sighting found;
  history.walk_commits(Lane::pull, family, accused.base, accused.base, [&](Position position, auto runs) {
    std::map<std::string_view, std::vector<RunFacts>> by_head;
    for (const auto& run : runs) {
      if (run.commit != accused.run.commit) by_head[run.commit].push_back(run);
    }
    for (const auto& [head, shards] : by_head) {
      auto sighting = lookout.in(position, shards);
      if (sighting.state != State::pass || !is_innocent_pass(shards.front())) continue;
      found = std::move(sighting);
      break;
    }
    return false;
  });
  return found;
}

bool Dossier::is_innocent_pass(const RunFacts& run) {
  if (run.lane != Lane::pull) return run.lane == Lane::trunk;
  const auto change = history.change(run.pr, run.commit);
  return !change || relatedness(change->files, failure) != Relatedness::close;
}

const Sighting& Dossier::before() {
  const auto own = accused.facts.position;
  if (!m_before) m_before = own > 0 ? lookout.nearest(family, own - 1, own - whole_chain) : Sighting{};
  return *m_before;
}

const Sighting& Dossier::after() {
  const auto own = accused.facts.position;
  if (!m_after) m_after = own > 0 ? lookout.nearest(family, own + 1, own + whole_chain) : Sighting{};
  return *m_after;
}

bool Dossier::fails_for_pulls_on(Position base) {
  bool fails = false;
  history.walk_commits(Lane::pull, family, base, base, [&](Position position, auto runs) {
    fails = std::ranges::any_of(runs, [&](const RunFacts& run) { return lookout.in(run) == State::fail; }) &&
            lookout.in(position, runs).state == State::fail;
    return false;
  });
  return fails;
}

bool Dossier::clear_around_base() {
  const auto base = accused.base;
  if (base == 0 || at_base().state >= State::pass) return at_base().state == State::pass;
  return lookout.nearest(family, base - 1, base - settings.reach_commits).clear() &&
         lookout.nearest(family, base + 1, base + settings.reach_commits).state != State::fail;
}

bool Dossier::isolated() {
  const auto own = accused.facts.position;
  if (!on_trunk() || !may_be_chance() || attempts.failed.size() > 1 || !before().clear() || !after().clear() ||
      after().position - own > max_commits_to_pass) {
    return false;
  }
  if (attempts.sibling_failed || fails_for_pulls_on(own)) return false;
  for (auto position = own + 1; position <= after().position; ++position) {
    const auto commit = history.commit_at(position);
    if (!commit || !commit->reverts.empty() || relatedness(commit->files, failure) == Relatedness::close) return false;
    const auto edited_again = [&](const std::string& file) { return std::ranges::count(*accused.files, file) > 0; };
    if (commit->files && accused.files && std::ranges::any_of(*commit->files, edited_again)) return false;
  }
  return true;
}

const Dossier::Record& Dossier::record() {
  if (m_record) return *m_record;
  auto& record = *(m_record = Record{});
  const auto time = accused.facts.time;
  record.since = time - settings.flake_days * day;
  auto all = history.occurrences(identity, time, record.since, earlier_occurrences);
  if (std::ssize(all) == earlier_occurrences) record.since = all.back().time;
  const auto later = history.occurrences(identity, time + 1, time + max_wait_for_evidence, later_occurrences);
  all.insert(all.end(), later.begin(), later.end());
  std::ranges::stable_sort(all, {}, [&](const Occurrence& one) { return std::abs(one.time - time); });
  for (auto& occurrence : all) {
    if (accused.owns(occurrence)) {
      record.own.push_back(std::move(occurrence));
    } else if (accused.is_independent(occurrence)) {
      record.others.push_back(std::move(occurrence));
    }
  }
  count_events(record);
  return record;
}

int Dossier::parties(std::span<const Occurrence> occurrences) {
  std::vector<Party> seen;
  for (const auto& one : occurrences) place_among(seen, one.lane == Lane::trunk ? Party{.stack = -1} : one.party);
  return static_cast<int>(seen.size());
}

}  // namespace redcause
