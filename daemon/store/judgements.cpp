#include "store/judgements.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "store/held.hpp"
#include "store/logs.hpp"

namespace redcause {
namespace {

Hash fingerprint_of(const Decision& decision, Hash seed) {
  const std::array parts{static_cast<char>(decision.label), static_cast<char>(decision.reason),
                         static_cast<char>(decision.action), static_cast<char>(decision.provisional)};
  return hash_of({parts.data(), parts.size()}, hash_of(decision.rebase_onto, seed));
}

Hash fingerprint_of(const Verdict& verdict, std::int64_t pr) {
  auto fingerprint = fingerprint_of(verdict.decision, pr * 2 + (verdict.masked ? 1 : 0));
  for (const auto& [failure, decision] : verdict.failures)
    fingerprint = fingerprint_of(decision, hash_of(failure.signature, fingerprint));
  return fingerprint;
}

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

/// The query for a table, or for its held twin.
#define REDCAUSE_EITHER(held, before, table, after) ((held) ? before "held_" table after : before table after)

/// What a run tells other runs.
struct Observations {
  std::vector<Occurrence> occurrences;
  std::vector<TrunkFailure> trunk_failures;
};

Observations load_observations(Database& db, RunKey run, bool held) {
  return {read_occurrences(db.query(held ? "SELECT " REDCAUSE_OCCURRENCE " FROM held_occurrences INDEXED BY"
                                           " held_occurrences_by_run WHERE run = ? ORDER BY identity"
                                         : "SELECT " REDCAUSE_OCCURRENCE " FROM occurrences INDEXED BY"
                                           " occurrences_by_run WHERE run = ? ORDER BY identity",
                                    run)),
          read_trunk_failures(db.query(held ? "SELECT " REDCAUSE_TRUNK_FAILURE " FROM held_trunk_failures INDEXED BY"
                                              " held_trunk_failures_by_run WHERE run = ? ORDER BY identity"
                                            : "SELECT " REDCAUSE_TRUNK_FAILURE " FROM trunk_failures INDEXED BY"
                                              " trunk_failures_by_run WHERE run = ? ORDER BY identity",
                                       run))};
}

void sort_observations(Judgement& judgement) {
  std::ranges::sort(judgement.occurrences, {}, &Occurrence::identity);
  std::ranges::sort(judgement.trunk_failures, {}, &TrunkFailure::identity);
}

void replace_observations(Database& db, Backlog& backlog, RunKey run, const Observations& before,
                          const Judgement& after, bool held) {
  for_each_difference(before.occurrences, after.occurrences, [&](const Occurrence& o, bool added) {
    backlog.touch(Topic::occurrences, o.identity, o.time, run);
    if (added) {
      db.run(REDCAUSE_EITHER(held, "REPLACE INTO ", "occurrences",
                             " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '')"),
             o.identity, o.run, o.run_id, o.time, o.lane, o.pr, o.commit, o.family, o.position, o.party.stack,
             o.party.author, o.party.patch, o.trust, o.close, o.chance, o.broke);
    } else {
      db.run(REDCAUSE_EITHER(held, "DELETE FROM ", "occurrences", " WHERE identity = ? AND time = ? AND run_id = ?"),
             o.identity, o.time, o.run_id);
    }
  });
  for_each_difference(before.trunk_failures, after.trunk_failures, [&](const TrunkFailure& f, bool added) {
    backlog.touch(Topic::trunk_failures, f.identity, f.position);
    if (f.fixed_by != 0) backlog.touch(Topic::window_ends, hash_of(f.family, f.identity), f.position);
    if (added) {
      db.run(REDCAUSE_EITHER(held, "REPLACE INTO ", "trunk_failures", " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"), f.identity,
             f.family, f.position, f.run_id, f.opens, f.last_good, f.fixed_by, run);
    } else {
      db.run(REDCAUSE_EITHER(held, "DELETE FROM ", "trunk_failures",
                             " WHERE identity = ? AND family = ? AND position = ? AND run_id = ?"),
             f.identity, f.family, f.position, f.run_id);
    }
  });
}

bool withdraws_excuse(Database& db, RunKey run, const Verdict& verdict) {
  const auto shown = db.value<std::string>("SELECT label FROM judgements WHERE run = ?", run).value_or("");
  return !excuses(verdict.decision.label) && excuses(enum_named<Label>(shown).value_or(Label::unknown));
}

void label_occurrences(Database& db, const StoredRun& run, const Verdict& verdict, bool held) {
  for (const auto& [failure, decision] : verdict.failures) {
    db.run(REDCAUSE_EITHER(held, "UPDATE ", "occurrences",
                           " SET label = ?1 WHERE identity = ?2 AND time = ?3 AND run_id = ?4 AND label != ?1"),
           name_of(decision.label), identity_of(failure, run.run.repo), run.facts.time, run.facts.id);
  }
}

}  // namespace

std::vector<Occurrence> read_occurrences(Rows rows) {
  std::vector<Occurrence> all;
  for (Occurrence o; rows.next(o.identity, o.run, o.run_id, o.time, o.lane, o.pr, o.commit, o.family, o.position,
                               o.party.stack, o.party.author, o.party.patch, o.trust, o.close, o.chance, o.broke);) {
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

void save_observations(Database& db, Backlog& backlog, RunKey run, Judgement& judgement) {
  sort_observations(judgement);
  replace_observations(db, backlog, run, load_observations(db, run, false), judgement, false);
}

Fingerprints save_judgement(Database& db, Backlog& backlog, const StoredRun& run, Judgement& judgement,
                            const std::vector<Watch>& watches, bool holding) {
  const auto& facts = run.facts;
  const auto& verdict = judgement.verdict;
  Fingerprints fingerprint{.after = verdict ? fingerprint_of(*verdict, facts.pr) : 0};
  const auto text = verdict ? pack(*verdict) : "";
  const std::string_view label = verdict ? name_of(verdict->decision.label) : "";
  const auto held_fingerprint = db.value<Hash>("SELECT gist FROM held_verdicts WHERE run = ?", facts.key);
  fingerprint.held =
      held_fingerprint &&
      (holding || (verdict && held_fingerprint == fingerprint.after && !withdraws_excuse(db, facts.key, *verdict)));
  if (held_fingerprint && !fingerprint.held) release(db, facts.key, facts.key);

  std::vector<Watch> old_watches;
  bool same = false;
  db.query("SELECT gist, watches, pr = ? AND time = ? AND id = ? AND verdict = ? FROM judgements WHERE run = ?",
           facts.pr, facts.time, facts.id, text, facts.key)
      .next(fingerprint.before, old_watches, same);
  sort_observations(judgement);
  const auto before = load_observations(db, facts.key, fingerprint.held);
  if (holding && !fingerprint.held) {
    fingerprint.held =
        !same || before.occurrences != judgement.occurrences || before.trunk_failures != judgement.trunk_failures;
    if (fingerprint.held) hold(db, facts.key);
  }
  replace_observations(db, backlog, facts.key, before, judgement, fingerprint.held);
  if (verdict) label_occurrences(db, run, *verdict, fingerprint.held);
  replace_watches(db, facts.key, old_watches, watches);

  if (fingerprint.held) {
    db.run("REPLACE INTO held_verdicts VALUES (?, ?, ?, ?)", facts.key, label, fingerprint.after, text);
    db.run(
        "INSERT INTO judgements VALUES (?1, ?2, ?3, ?4, ?5, '', 0, ?6, '')"
        " ON CONFLICT DO UPDATE SET pr = ?3, time = ?4, id = ?5, watches = ?6"
        " WHERE (pr, time, id, watches) != (?3, ?4, ?5, ?6)",
        facts.key, run.run.repo, facts.pr, facts.time, facts.id, Blob::of(watches));
    fingerprint.after = fingerprint.before;
  } else if (!verdict && judgement.occurrences.empty() && watches.empty()) {
    db.run("DELETE FROM judgements WHERE run = ?", facts.key);
  } else if (!same || old_watches != watches || fingerprint.before != fingerprint.after) {
    db.run("REPLACE INTO judgements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", facts.key, run.run.repo, facts.pr, facts.time,
           facts.id, label, fingerprint.after, Blob::of(watches), text);
  }
  return fingerprint;
}

std::vector<RunKey> runs_concerned(Database& db, const Ruling& ruling) {
  if (ruling.kind == RulingKind::overrule) {
    const auto run = find_run(db, ruling.repo, ruling.run);
    return run ? std::vector{*run} : std::vector<RunKey>{};
  }
  if (ruling.kind != RulingKind::unstable) {
    return db.column<RunKey>("SELECT run FROM latest_occurrences WHERE identity = ? AND label != '' ORDER BY time DESC",
                             hash_of(ruling.repo, from_hex(ruling.signature).value_or(0)));
  }
  std::vector<RunKey> runs;
  auto rows = db.query(
      "SELECT run, job FROM judgements j CROSS JOIN runs ON key = run WHERE j.repo = ? AND label != ''"
      " ORDER BY j.time DESC",
      ruling.repo);
  RunKey run = 0;
  for (std::string_view job; rows.next(run, job);) {
    if (glob_matches(ruling.job, job)) runs.push_back(run);
  }
  return runs;
}

std::optional<Verdict> load_verdict(Database& db, RunKey run) {
  auto rows = db.query("SELECT verdict FROM judgements WHERE run = ? AND label != ''", run);
  std::string_view text;
  return rows.next(text) ? std::optional{unpack<Verdict>(text)} : std::nullopt;
}

std::optional<Failure> load_failure(Database& db, RunKey run, Hash identity) {
  const auto repo = db.value<std::string>("SELECT repo FROM runs WHERE key = ?", run);
  if (!repo) return std::nullopt;
  for (auto& judged : load_verdict(db, run).value_or(Verdict{}).failures) {
    if (identity_of(judged.failure, *repo) == identity) return std::move(judged.failure);
  }
  const auto facts = load_run(db, run).value().run;
  for (const auto& log : {facts.log, facts.junit}) {
    for (auto& failure : load_scan(db, log ? log->id : 0).recovered) {
      if (identity_of(failure, *repo) == identity) return std::move(failure);
    }
  }
  return std::nullopt;
}

}  // namespace redcause
