#include "store/flake_history.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "store/flake_passes.hpp"
#include "store/observations.hpp"

namespace redcause {
namespace {

#define REDCAUSE_FLAKE_FAILURE                                                                          \
  "flake, moment, time, code_time, sha, position, family, shards, test, tool, evidence, passes_needed," \
  " fixed_before"

std::vector<FlakeFailure> read_failures(Rows rows) {
  std::vector<FlakeFailure> all;
  for (FlakeFailure f; rows.next(f.flake, f.moment, f.time, f.code_time, f.commit, f.position, f.family, f.shards,
                                 f.test, f.tool, f.evidence, f.passes_needed, f.fixed_before);) {
    all.push_back(f);
  }
  return all;
}

Hash ruled_name(const Ruling& ruling) {
  return hash_of(ruling.repo, from_hex(ruling.signature).value_or(0));
}

Hash flake_ruled_by(Database& db, const Ruling& ruling) {
  if (ruling.kind == RulingKind::quarantine || ruling.kind == RulingKind::fixed)
    return flake_key(ruling.repo, ruling.test);
  if (ruling.kind != RulingKind::flake) return 0;
  return db.value<Hash>("SELECT min(flake) FROM ruled_tests WHERE name = ?", ruled_name(ruling)).value_or(0);
}

bool is_older(const Ruling* one, const Ruling* other) {
  return std::tie(one->time, one->id, one->signature) < std::tie(other->time, other->id, other->signature);
}

class StoredFlakeHistory final : public FlakeHistory {
public:
  StoredFlakeHistory(Database& db, const std::string& repo, RunKey run, const std::vector<Ruling>& rulings,
                     std::vector<Watch>& watches)
      : m_db{db}, m_repo{repo}, m_run{run}, m_rulings{rulings}, m_watches{watches} {}

  std::vector<FlakeFailure> failures(Hash flake, Moment from, Moment to, int limit) override {
#define REDCAUSE_OTHERS \
  "SELECT " REDCAUSE_FLAKE_FAILURE " FROM flake_failures WHERE flake = ?1 AND run != ?2 AND evidence"
    auto found = read_failures(m_db.query(
        from < to ? REDCAUSE_OTHERS " AND moment BETWEEN ?3 AND ?4 ORDER BY moment, run_id LIMIT ?5"
                  : REDCAUSE_OTHERS " AND moment BETWEEN ?4 AND ?3 ORDER BY moment DESC, run_id DESC LIMIT ?5",
        flake, m_run, from, to, limit));
    watch(Topic::flake_failures, flake, from, std::ssize(found) == limit ? found.back().moment : to);
    return found;
  }

  Time first_fix_before_failure(Hash flake, Moment from, Moment to) override {
    if (to < from) return 0;
    Time fixed = 0;
    m_db.query(
            "SELECT moment, fixed_before FROM flake_failures INDEXED BY flake_returns WHERE flake = ? AND run != ?"
            " AND fixed_before != 0 AND moment BETWEEN ? AND ? ORDER BY moment, run_id",
            flake, m_run, from, to)
        .next(to, fixed);
    watch(Topic::flake_failures, flake, from, to);
    return fixed;
  }

  std::vector<Occurrence> recoveries(Hash identity, Moment from, Moment to, int limit) override {
#define REDCAUSE_RECOVERIES                                                                                    \
  "SELECT " REDCAUSE_OCCURRENCE                                                                                \
  " FROM occurrences INDEXED BY recoveries WHERE identity = ?1 AND run != ?2 AND trusted AND course IN (2, 3)" \
  " AND NOT close"
    auto found = read_occurrences(m_db.query(
        from < to ? REDCAUSE_RECOVERIES " AND moment BETWEEN ?3 AND ?4 ORDER BY moment, time, run_id LIMIT ?5"
                  : REDCAUSE_RECOVERIES
            " AND moment BETWEEN ?4 AND ?3 ORDER BY moment DESC, time DESC, run_id DESC LIMIT ?5",
        identity, m_run, from, to, limit));
    watch(Topic::recoveries, identity, from,
          std::ssize(found) == limit ? moment_of(found.back().time, found.back().run_id) : to);
    return found;
  }

  std::vector<RunFacts> passes(Hash family, Time from, Time to, std::int64_t skipped, std::int64_t count) override {
    std::vector<RunFacts> found;
    if (to < from) return found;
    // Only lists, which judge no run, ask about many flakes of one job.
    const auto place = m_run == 0 ? m_passes.shortcut(family, {from, skipped}) : PassCounter::Place{from, skipped};
#define REDCAUSE_GREEN " FROM runs INDEXED BY green_runs_by_start WHERE family = ?1 AND evidence AND conclusion = 1"
    // The index alone finds the second in which they begin. Which runs of that second come first matters little.
    auto rows =
        m_db.query("SELECT " REDCAUSE_RUN_FACTS REDCAUSE_GREEN " AND started BETWEEN (SELECT started" REDCAUSE_GREEN
                   " AND started BETWEEN ?2 AND ?3 ORDER BY started LIMIT 1 OFFSET ?4) AND ?3"
                   " ORDER BY started, id LIMIT ?5",
                   family, place.from, to, place.skipped, count);
    while (rows.next()) read_run_facts(rows, found.emplace_back());
    watch(Topic::passes, family, from, std::ssize(found) == count ? found.back().started : to);
    return found;
  }

  std::int64_t passes_since(Hash family, Time from, std::int64_t limit) override {
    watch(Topic::passes, family, from, end_of_history);
    return m_passes.count(family, from, limit);
  }

  std::vector<std::string> heads_of(std::int64_t pr, Time time, int limit) override {
    watch(Topic::pull, key_of(m_repo, pr));
    return m_db.column<std::string>(
        "SELECT head FROM changes WHERE repo = ? AND pr = ? AND trusted ORDER BY abs(time - ?), head LIMIT ?", m_repo,
        pr, time, limit);
  }

  std::vector<const Ruling*> rulings_on(Hash flake) override {
    watch(Topic::test_rulings, flake);
    if (!m_indexed) index_rulings();
    std::vector<const Ruling*> found;
    for (auto [one, end] = m_by_test.equal_range(flake); one != end; ++one) found.push_back(one->second);
    if (!m_by_name.empty()) {
      for (const auto name : m_db.column<Hash>("SELECT DISTINCT name FROM ruled_tests WHERE flake = ?", flake)) {
        for (auto [one, end] = m_by_name.equal_range(name); one != end; ++one) {
          if (flake_of(*one->second) == flake) found.push_back(one->second);
        }
      }
    }
    std::ranges::sort(found, is_older);
    return found;
  }

  std::vector<const Ruling*> quarantines_before(const Ruling& ruling) override {
    watch(Topic::quarantines, hash_of(m_repo), -end_of_history, ruling.time);
    std::vector<const Ruling*> found;
    for (const auto& one : m_rulings) {
      const bool quarantines = one.kind == RulingKind::quarantine || one.kind == RulingKind::flake;
      if (quarantines && is_older(&one, &ruling)) found.push_back(&one);
    }
    std::ranges::sort(found, is_older);
    return found;
  }

  Hash flake_of(const Ruling& ruling) override {
    if (ruling.kind == RulingKind::flake) watch(Topic::ruled_tests, ruled_name(ruling));
    return flake_ruled_by(m_db, ruling);
  }

private:
  void watch(Topic topic, Hash subject, std::int64_t from = 0, std::int64_t to = 0) {
    m_watches.push_back({topic_of(topic, subject), std::min(from, to), std::max(from, to)});
  }

  void index_rulings() {
    for (const auto& ruling : m_rulings) {
      if (ruling.kind == RulingKind::flake) {
        m_by_name.emplace(ruled_name(ruling), &ruling);
      } else if (const auto flake = flake_ruled_by(m_db, ruling)) {
        m_by_test.emplace(flake, &ruling);
      }
    }
    m_indexed = true;
  }

  Database& m_db;
  const std::string& m_repo;
  RunKey m_run;
  const std::vector<Ruling>& m_rulings;
  std::vector<Watch>& m_watches;
  std::unordered_multimap<Hash, const Ruling*> m_by_test, m_by_name;
  bool m_indexed = false;
  PassCounter m_passes{m_db};
};

void replace_ruled_tests(Database& db, Backlog& backlog, const StoredRun& run,
                         const std::vector<FlakeObservation>& observed) {
  const auto key = run.facts.key;
  std::set<std::pair<Hash, Hash>> before, after;
  auto rows = db.query("SELECT name, flake FROM ruled_tests WHERE run = ?", key);
  for (std::pair<Hash, Hash> one; rows.next(one.first, one.second);) before.insert(one);
  for (const auto& one : observed) {
    for (const auto signature : one.ruled_as) after.emplace(hash_of(run.run.repo, signature), one.failure.flake);
  }
  std::vector<std::pair<Hash, Hash>> changed;
  std::ranges::set_symmetric_difference(before, after, std::back_inserter(changed));
  for (const auto& [name, flake] : changed) {
    db.run(after.contains({name, flake}) ? "INSERT INTO ruled_tests VALUES (?, ?, ?)"
                                         : "DELETE FROM ruled_tests WHERE name = ? AND flake = ? AND run = ?",
           name, flake, key);
    if (db.value<int>("SELECT 1 FROM ruled_tests WHERE name = ? AND flake = ? AND run != ?", name, flake, key))
      continue;
    backlog.touch(Topic::ruled_tests, name);
    backlog.touch(Topic::test_rulings, flake);
  }
}

}  // namespace

std::shared_ptr<FlakeHistory> stored_flake_history(Database& db, const std::string& repo, RunKey run,
                                                   const std::vector<Ruling>& rulings, std::vector<Watch>& watches) {
  return std::make_shared<StoredFlakeHistory>(db, repo, run, rulings, watches);
}

void save_flake_failures(Database& db, Backlog& backlog, const StoredRun& run,
                         const std::vector<FlakeObservation>& after) {
  const auto& facts = run.facts;
  const auto before =
      read_failures(db.query("SELECT " REDCAUSE_FLAKE_FAILURE
                             " FROM flake_failures INDEXED BY flake_failures_by_run WHERE run = ? ORDER BY flake",
                             facts.key));
  if (before.empty() && after.empty()) return;
  const auto touch = [&](const FlakeFailure& one) {
    if (one.evidence != FlakeEvidence::none) backlog.touch(Topic::flake_failures, one.flake, one.moment, facts.key);
  };
  db.run("DELETE FROM flake_failures INDEXED BY flake_failures_by_run WHERE run = ?", facts.key);
  std::set<Hash> unchanged;
  for (const auto& one : after) {
    const auto& f = one.failure;
    const auto was = std::ranges::lower_bound(before, f.flake, {}, &FlakeFailure::flake);
    if (was != before.end() && *was == f) {
      unchanged.insert(f.flake);
    } else {
      touch(f);
    }
    db.run("REPLACE INTO flake_failures (" REDCAUSE_FLAKE_FAILURE
           ", run, run_id, repo, identity, pr, cost, seconds, subject, file)"
           " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           f.flake, f.moment, f.time, f.code_time, f.commit, f.position, f.family, f.shards, f.test, f.tool, f.evidence,
           f.passes_needed, f.fixed_before, facts.key, facts.id, hash_of(run.run.repo), one.identity, facts.pr,
           one.cost, one.cost == FlakeCost::run ? std::max<Time>(facts.time - facts.started, 0) : 0, one.subject,
           one.file);
  }
  for (const auto& one : before) {
    if (!unchanged.contains(one.flake)) touch(one);
  }
  replace_ruled_tests(db, backlog, run, after);
}

void touch_quarantine(Database& db, Backlog& backlog, const Ruling& ruling) {
  if (const auto flake = flake_ruled_by(db, ruling)) backlog.touch(Topic::test_rulings, flake);
  if (ruling.kind == RulingKind::quarantine || ruling.kind == RulingKind::flake)
    backlog.touch(Topic::quarantines, hash_of(ruling.repo), ruling.time);
}

}  // namespace redcause
