#include "store/observations.hpp"

#include <algorithm>

#include "store/flake_history.hpp"

namespace redcause {
namespace {

/// Calls `visit` with each item that only one of the lists holds, and says whether it is in `after`.
/// Both are sorted by identity, which no two items share.
template <class Item, class Visit>
void for_each_difference(const std::vector<Item>& before, const std::vector<Item>& after, Visit visit) {
  const auto holds = [](const std::vector<Item>& items, const Item& item) {
    const auto found = std::ranges::lower_bound(items, item.identity, {}, &Item::identity);
    return found != items.end() && *found == item;
  };
  for (const auto& item : before) {
    if (!holds(after, item)) visit(item, false);
  }
  for (const auto& item : after) {
    if (!holds(before, item)) visit(item, true);
  }
}

void replace_occurrences(Database& db, Backlog& backlog, RunKey run, const std::vector<Occurrence>& after) {
  const auto before = read_occurrences(db.query(
      "SELECT " REDCAUSE_OCCURRENCE " FROM occurrences INDEXED BY occurrences_by_run WHERE run = ? ORDER BY identity",
      run));
  for_each_difference(before, after, [&](const Occurrence& o, bool added) {
    const auto moment = moment_of(o.time, o.run_id);
    for (const Hash family : {o.family, Hash{0}})
      backlog.touch(Topic::occurrences, hash_of(family, o.identity), moment, run);
    if (o.course == Course::recovered || o.course == Course::isolated)
      backlog.touch(Topic::recoveries, o.identity, moment, run);
    if (added) {
      db.run("REPLACE INTO occurrences (" REDCAUSE_OCCURRENCE
             ", moment, label) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')",
             o.identity, o.run, o.run_id, o.time, o.lane, o.pr, o.commit, o.family, o.position, o.party.stack,
             o.party.author, o.party.patch, o.trust, o.close, o.course, o.details, moment);
    } else {
      db.run("DELETE FROM occurrences WHERE identity = ? AND time = ? AND run_id = ?", o.identity, o.time, o.run_id);
    }
  });
}

void replace_trunk_failures(Database& db, Backlog& backlog, RunKey run, const std::vector<TrunkFailure>& after) {
  const auto before = read_trunk_failures(
      db.query("SELECT " REDCAUSE_TRUNK_FAILURE
               " FROM trunk_failures INDEXED BY trunk_failures_by_run WHERE run = ? ORDER BY identity",
               run));
  for_each_difference(before, after, [&](const TrunkFailure& f, bool added) {
    for (const Hash identity : {f.identity, Hash{0}}) backlog.touch(Topic::trunk_failures, identity, f.position);
    if (f.fixed_by != 0) backlog.touch(Topic::window_ends, hash_of(f.family, f.identity), f.position);
    if (added) {
      db.run("REPLACE INTO trunk_failures VALUES (?, ?, ?, ?, ?, ?, ?, ?)", f.identity, f.family, f.position, f.run_id,
             f.opens, f.last_good, f.fixed_by, run);
    } else {
      db.run("DELETE FROM trunk_failures WHERE identity = ? AND family = ? AND position = ? AND run_id = ?", f.identity,
             f.family, f.position, f.run_id);
    }
  });
}

void replace_new_failures(Database& db, Backlog& backlog, RunKey run, const std::vector<NewFailure>& after) {
  std::vector<NewFailure> before;
  auto rows = db.query("SELECT family, sort, time, run_id, stayed FROM new_failures WHERE run = ? ORDER BY sort", run);
  for (NewFailure f; rows.next(f.family, f.sort, f.time, f.run_id, f.stayed);) before.push_back(f);
  if (before == after) return;
  db.run("DELETE FROM new_failures WHERE run = ?", run);
  for (const auto& f : before) backlog.touch(Topic::new_failures, habit_key(f.family, f.sort), f.time);
  for (const auto& f : after) {
    backlog.touch(Topic::new_failures, habit_key(f.family, f.sort), f.time);
    db.run("INSERT INTO new_failures VALUES (?, ?, ?, ?, ?, ?)", run, f.sort, f.family, f.time, f.run_id, f.stayed);
  }
}

}  // namespace

std::vector<Occurrence> read_occurrences(Rows rows) {
  std::vector<Occurrence> all;
  for (Occurrence o; rows.next(o.identity, o.run, o.run_id, o.time, o.lane, o.pr, o.commit, o.family, o.position,
                               o.party.stack, o.party.author, o.party.patch, o.trust, o.close, o.course, o.details);) {
    all.push_back(o);
  }
  return all;
}

std::vector<TrunkFailure> read_trunk_failures(Rows rows) {
  std::vector<TrunkFailure> all;
  for (TrunkFailure f; rows.next(f.identity, f.family, f.position, f.run_id, f.opens, f.last_good, f.fixed_by);) {
    all.push_back(f);
  }
  return all;
}

void save_observations(Database& db, Backlog& backlog, const StoredRun& stored, Judgement& judgement) {
  const auto run = stored.facts.key;
  std::ranges::sort(judgement.occurrences, {}, &Occurrence::identity);
  std::ranges::sort(judgement.trunk_failures, {}, &TrunkFailure::identity);
  std::ranges::sort(judgement.new_failures, {}, &NewFailure::sort);
  replace_new_failures(db, backlog, run, judgement.new_failures);
  replace_occurrences(db, backlog, run, judgement.occurrences);
  replace_trunk_failures(db, backlog, run, judgement.trunk_failures);
  save_flake_failures(db, backlog, stored, judgement.flakes);
}

void label_occurrences(Database& db, const StoredRun& run, const Verdict& verdict) {
  for (const auto& [failure, decision] : verdict.failures) {
    db.run("UPDATE occurrences SET label = ?1 WHERE identity = ?2 AND time = ?3 AND run_id = ?4 AND label != ?1",
           name_of(decision.label), identity_of(failure, run.run.repo), run.facts.time, run.facts.id);
  }
}

}  // namespace redcause
