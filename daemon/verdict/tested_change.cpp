#include "verdict/tested_change.hpp"

#include <algorithm>

namespace redcause {
namespace {

constexpr std::size_t max_stack_depth = 50;

Hash hash_if_given(std::string_view text) {
  return text.empty() ? 0 : hash_of(lower(text));
}

}  // namespace

TestedChange::TestedChange(History& history, const Run& judged, const RunFacts& judged_facts)
    : run{judged}, facts{judged_facts}, party{.stack = judged_facts.pr}, pushed{judged_facts.started} {
  if (facts.lane == Lane::trunk) {
    read_commit(history);
    return;
  }
  base_sha = run.base;
  base = std::max<Position>(facts.position, 0);
  if (facts.pr != 0) read_stack(history);
  // After a fast-forward, the head is itself on trunk.
  if (const auto landed = history.commit(run.commit)) add_landing(history, *landed);
}

void TestedChange::read_commit(History& history) {
  const auto placed = history.commit(run.commit);
  if (!placed) return;
  const auto& commit = placed->commit;
  files = commit.files;
  party = {.stack = commit.pr, .author = hash_if_given(commit.author)};
  base_sha = commit.parent;
  if (const auto parent = history.commit(commit.parent)) base = parent->position;
  // In a cycle of parents, one commit's parent comes after it.
  if (base >= placed->position && base - placed->position < whole_chain) base = 0;
  add_landing(history, *placed);
}

void TestedChange::read_stack(History& history) {
  auto change = history.change(facts.pr, run.commit);
  if (change) {
    files = change->files;
    pushed = change->time;
    target = change->branch;
    party.patch = hash_if_given(change->patch_id);
  }
  std::vector copies{facts.pr};
  if (change && !change->patch_id.empty()) copies = history.pulls_with_patch(change->patch_id);
  for (const auto pr : copies) {
    for (const auto& landed : history.landings(pr)) add_landing(history, landed);
  }

  // Its author and stack are the PR's, even if this head was never announced.
  if (!change) change = history.change_at(facts.pr, facts.time);
  if (change) party.author = hash_if_given(change->author);
  while (change && change->parent_pr != 0 && change->parent_pr != facts.pr && below.size() < max_stack_depth &&
         std::ranges::count(below, change->parent_pr) == 0) {
    party.stack = below.emplace_back(change->parent_pr);
    bool in_base = false;
    for (const auto& landed : history.landings(party.stack)) {
      in_base = base >= landed.position && base - landed.position < whole_chain;
      if (!in_base) add_landing(history, landed);
    }
    change = history.change_at(party.stack, pushed);
    if (in_base || !files) continue;
    if (change && change->files) {
      files->insert(files->end(), change->files->begin(), change->files->end());
    } else {
      files_missing = true;
    }
  }
}

void TestedChange::add_landing(History& history, const PlacedCommit& landed) {
  Landing landing{.from = landed.position,
                  .until = landed.position + whole_chain,
                  .time = landed.commit.time,
                  .sha = landed.commit.sha};
  for (const auto& revert : history.reverts_of(landed.commit.sha)) {
    if (revert.position <= landing.from || revert.position >= landing.until) continue;
    landing.until = revert.position;
    landing.reverted_by = revert.commit.sha;
  }
  landings.push_back(std::move(landing));
}

bool TestedChange::is_inside(Position position, Time time) const {
  return std::ranges::any_of(landings, [&](const Landing& landing) {
    const bool same_chain = position > 0 && std::abs(position - landing.from) < whole_chain;
    // A run whose base is not known may be on an old one, so a revert does not clear it.
    return same_chain ? position >= landing.from && position < landing.until : time >= landing.time;
  });
}

bool TestedChange::owns(const Occurrence& occurrence) const {
  if (occurrence.commit == hash_of(run.commit)) return true;
  if (occurrence.lane == Lane::pull && base == 0 && occurrence.commit == hash_of(base_sha)) return true;
  return occurrence.lane == Lane::pull &&
         (occurrence.pr == facts.pr || Party{party.stack, 0, party.patch}.overlaps(occurrence.party));
}

bool TestedChange::is_independent(const Occurrence& occurrence) const {
  if (!occurrence.trusted() || occurrence.lane == Lane::other || owns(occurrence)) return false;
  if (occurrence.lane == Lane::pull && party.overlaps(occurrence.party)) return false;
  return !is_inside(occurrence.position, occurrence.time);
}

}  // namespace redcause
