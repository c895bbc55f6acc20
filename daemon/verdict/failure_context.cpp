#include "verdict/failure_context.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

namespace redcause {
namespace {

// Only the nearest part of a long record is read, so a new occurrence revises only a few verdicts.
constexpr int earlier_occurrences = 20;
constexpr int later_occurrences = 6;
constexpr Time max_wait_for_evidence = 14 * day;
/// An isolated failure's next pass must come this soon, or a fix could hide among the commits between.
constexpr Position max_commits_to_pass = 8;

}  // namespace

FailureContext::FailureContext(RunContext& shared, const Failure& judged, const FailureKey& key)
    : context{shared},
      history{shared.history},
      tested{shared.tested},
      run{shared.run},
      failure{judged},
      identity{key.identity},
      lookup{shared, key},
      close{shared.files.relatedness(judged) == Relatedness::close},
      attempts{attempts_of(shared, lookup, judged, close)} {}

bool FailureContext::only_documents_changed() const {
  return !tested.files_missing && context.files.are_unrelated_documents(tested.run.job, failure);
}

bool FailureContext::is_alike(const Occurrence& other) {
  const auto values_vary = [&](const Occurrence& own) {
    return own.commit == hash_of(run.commit) && likeness(failure.details, own.details) == Likeness::other_values;
  };
  return other.details == failure.details ||
         (is_alike(likeness(failure.details, other.details)) &&
          (other.lane == Lane::trunk || std::ranges::any_of(occurrences().own, values_vary)));
}

bool FailureContext::job_often_flakes() {
  constexpr int min_flakes = 3;
  return context.new_failures(sort_of(failure)).went_away >= min_flakes;
}

std::string FailureContext::base_name() const {
  return fmt::format("the {} {}", on_trunk() ? "parent" : "base", backticked(short_sha(tested.base_sha)));
}

const StateAtCommit& FailureContext::at_base() {
  if (m_at_base) return *m_at_base;
  const auto base = tested.base;
  if (base == 0) return m_at_base.emplace();
  m_at_base = lookup.at(run.family, base);
  // Trunk with this change in it cannot vouch for it.
  if (m_at_base->state > State::pass && tested.is_inside(base, 0)) return m_at_base.emplace();
  // Another PR's job may not have run the test, so trunk's failures on both sides outrank its pass.
  if (m_at_base->state < State::pass && !(before_base().fails() && after_base().fails())) {
    if (auto other = first_pass_among(context.pull_passes_on(base)); other.clear()) m_at_base = std::move(other);
  }
  return *m_at_base;
}

StateAtCommit FailureContext::first_pass_among(std::span<const RunFacts> passes) {
  for (const auto& pass : passes) {
    if (pass.commit == run.commit || pass.lane == Lane::other) continue;
    if (pass.lane == Lane::pull && context.files_of(pass).relatedness(failure) == Relatedness::close) continue;
    const auto runs = context.runs_on(pass.commit);
    const auto on_that_base = [&](const RunFacts& other) { return other.position == pass.position; };
    StateAtCommit found;
    if (std::ranges::all_of(runs, on_that_base)) {
      found = lookup.in(pass.position, runs);
    } else {
      std::vector<IndexedRun> some;
      std::ranges::copy_if(runs, std::back_inserter(some), on_that_base);
      found = lookup.in(pass.position, some);
    }
    if (found.state == State::pass) return found;
  }
  return {};
}

StateAtCommit FailureContext::beside_base(Position direction) {
  const auto base = tested.base;
  if (base == 0 || tested.is_inside(base, 0)) return {};
  auto bound = base + direction * context.settings.reach_commits;
  for (const auto& landing : tested.landings) {
    if (direction > 0 && landing.from > base) bound = std::min(bound, landing.from - 1);
    if (direction < 0 && landing.until <= base) bound = std::max(bound, landing.until);
  }
  return bound == base ? StateAtCommit{} : lookup.nearest(run.family, base + direction, bound);
}

const StateAtCommit& FailureContext::before_base() {
  if (!m_before_base) m_before_base = beside_base(-1);
  return *m_before_base;
}

const StateAtCommit& FailureContext::after_base() {
  if (!m_after_base) m_after_base = beside_base(+1);
  return *m_after_base;
}

const StateAtCommit& FailureContext::before() {
  const auto own = run.position;
  if (!m_before) m_before = own > 0 ? lookup.nearest(run.family, own - 1, own - whole_chain) : StateAtCommit{};
  return *m_before;
}

const StateAtCommit& FailureContext::after() {
  const auto own = run.position;
  if (!m_after) m_after = own > 0 ? lookup.nearest(run.family, own + 1, own + whole_chain) : StateAtCommit{};
  return *m_after;
}

bool FailureContext::isolated() {
  const auto own = run.position;
  if (!on_trunk() || !may_be_chance(failure) || attempts.failed.size() > 1 || !before().clear() || !after().clear() ||
      after().position - own > max_commits_to_pass || !repeats_elsewhere().empty()) {
    return false;
  }
  for (auto position = own + 1; position <= after().position; ++position) {
    const auto* commit = context.trunk_commit(position);
    if (commit == nullptr || commit->reverts || commit->edits_the_same_files ||
        commit->files.relatedness(failure) == Relatedness::close)
      return false;
  }
  return !occurrences().fails_for_a_pull_here || first_pass_among(context.pull_passes_on(own)).clear();
}

const FailureContext::Occurrences& FailureContext::occurrences() {
  if (m_occurrences) return *m_occurrences;
  auto& found = *(m_occurrences = Occurrences{});
  if (failure.nameless) return found;
  std::vector<Occurrence> all;
  // This job's are read apart, or one change that fails in many jobs would crowd them out.
  for (const Hash family : {run.family, Hash{0}}) {
    for (const auto& [until, limit] : {std::pair{run.time - context.settings.flake_days * day, earlier_occurrences},
                                       {run.time + max_wait_for_evidence, later_occurrences}}) {
      std::ranges::move(history.occurrences(identity, family, moment_of(run.time, run.id), moment_at(until), limit),
                        std::back_inserter(all));
    }
  }
  std::ranges::sort(all, {}, [&](const Occurrence& one) {
    return std::tuple{std::abs(one.time - run.time), std::string_view{one.run_id}};
  });
  all.erase(std::ranges::unique(all, {}, &Occurrence::run).begin(), all.end());
  for (auto& occurrence : all) {
    if (occurrence.lane == Lane::pull && occurrence.position == run.position) found.fails_for_a_pull_here = true;
    if (tested.owns(occurrence)) {
      found.own.push_back(std::move(occurrence));
    } else if (tested.is_independent(occurrence)) {
      found.others.push_back(std::move(occurrence));
    }
  }
  return found;
}

std::vector<std::string> FailureContext::repeats_elsewhere() {
  std::set<std::pair<Hash, Hash>> places{{hash_of(run.commit), run.family}};
  std::vector<std::string> runs;
  for (const auto& own : occurrences().own) {
    if (own.course != Course::recovered && places.emplace(own.commit, own.family).second) runs.push_back(own.run_id);
  }
  return runs;
}

bool Witnesses::has_party_of(const Occurrence& occurrence) const {
  return std::ranges::any_of(m_all, [&](const Occurrence& other) {
    return other.lane == occurrence.lane && (other.lane == Lane::trunk || other.party.overlaps(occurrence.party));
  });
}

void Witnesses::add(const Occurrence& occurrence) {
  if (!has_party_of(occurrence)) m_all.push_back(occurrence);
}

std::vector<std::string> Witnesses::runs() const {
  std::vector<std::string> ids;
  ids.reserve(m_all.size());
  for (const auto& occurrence : m_all) ids.push_back(occurrence.run_id);
  return ids;
}

}  // namespace redcause
