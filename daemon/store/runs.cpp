#include "store/runs.hpp"

#include <utility>

#include "base/codec.hpp"
#include "store/outcomes.hpp"
#include "verdict/merge_reports.hpp"

namespace redcause {

void read_run_facts(Rows& rows, RunFacts& to) {
  rows.read(to.key, to.id, to.lane, to.trust, to.pr, to.commit, to.family, to.shard, to.shards, to.position, to.attempt,
            to.started, to.time, to.conclusion, to.scanned, to.printed, to.passed, to.skipped, to.listing,
            to.failure_keys);
}

std::optional<StoredRun> load_run(Database& db, RunKey key) {
  auto rows = db.query("SELECT " REDCAUSE_RUN_FACTS ", evidence, judged, reports FROM runs WHERE key = ?", key);
  if (!rows.next()) return std::nullopt;
  StoredRun stored;
  std::string_view reports;
  read_run_facts(rows, stored.facts);
  rows.read(stored.in_history, stored.judged, reports);
  stored.reports = unpack<std::vector<Run>>(reports);
  stored.run = merged(stored.reports);
  return stored;
}

std::optional<RunKey> find_run(Database& db, std::string_view repo, std::string_view id) {
  return db.value<RunKey>(
      "SELECT key FROM runs WHERE repo = ?1 AND id = ?2 UNION ALL SELECT run FROM run_aliases WHERE repo = ?1 AND "
      "alias = ?2",
      repo, id);
}

void RunWriter::save(const StoredRun* before, StoredRun& after) {
  auto& f = after.facts;
  const auto& repo = after.run.repo;
  m_db.run("REPLACE INTO runs (" REDCAUSE_RUN_FACTS
           ", evidence, judged, head, pull, repo, job, reports)"
           " VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           f.key, f.id, f.lane, f.trust, f.pr, f.commit, f.family, f.shard, f.shards, f.position, f.attempt, f.started,
           f.time, f.conclusion, f.scanned, f.printed, f.passed, f.skipped, f.listing, Blob::of(f.failure_keys),
           after.in_history, after.judged, key_of(repo, f.commit), f.lane == Lane::trunk ? 0 : key_of(repo, f.pr), repo,
           after.run.job, pack(after.reports));
  f.key = m_db.last_key();
  for (const auto& alias : after.run.aliases) m_db.run("REPLACE INTO run_aliases VALUES (?, ?, ?)", repo, alias, f.key);
  if (!after.run.aliases.empty()) m_db.run("DELETE FROM run_aliases WHERE repo = ? AND alias = ?", repo, f.id);

  if (before != nullptr) count(*before, -1);
  count(after, +1);
  if (before == nullptr || before->facts != f || before->in_history != after.in_history) {
    if (before != nullptr) touch(*before);
    touch(after);
  }
  if (after.judged || (before != nullptr && before->judged)) m_backlog.add(f.key);
}

void RunWriter::set_failure_keys(StoredRun& run, std::vector<FailureKey> failure_keys) {
  if (failure_keys == run.facts.failure_keys) return;
  run.facts.failure_keys = std::move(failure_keys);
  m_db.run("UPDATE runs SET marks = ? WHERE key = ?", Blob::of(run.facts.failure_keys), run.facts.key);
  touch(run, run.facts.key);
}

void RunWriter::remove(const StoredRun& run) {
  m_db.run("DELETE FROM runs WHERE key = ?", run.facts.key);
  m_db.run("DELETE FROM sealed_runs WHERE run = ?", run.facts.key);
  forget_outcome(m_db, run.facts.key);
  for (const auto& alias : run.run.aliases) {
    m_db.run("DELETE FROM run_aliases WHERE repo = ? AND alias = ?", run.run.repo, alias);
  }
  count(run, -1);
  touch(run);
}

void RunWriter::touch(const StoredRun& run, RunKey except) {
  const auto& facts = run.facts;
  m_backlog.touch(Topic::head_runs, hash_of(facts.family, key_of(run.run.repo, facts.commit)), 0, except);
  if (!run.in_history) return;
  if (facts.lane == Lane::trunk) {
    m_backlog.touch(Topic::trunk_in_time, facts.family, facts.started, except);
    if (facts.position > 0) m_backlog.touch(Topic::trunk_runs, facts.family, facts.position, except);
  }
  if (!facts.green()) return;
  m_backlog.touch(Topic::passes, facts.family, facts.started, except);
  if (facts.lane == Lane::pull)
    m_backlog.touch(Topic::pull_passes, hash_of(facts.position, facts.family), facts.started, except);
}

void RunWriter::count(const StoredRun& run, int sign) {
  if (!run.in_history || (!run.facts.green() && !run.run.failed())) return;
  m_volume_changes[{run.facts.family, run.facts.time / week}] += sign;
}

void RunWriter::flush_volumes() {
  for (const auto& [key, change] : std::exchange(m_volume_changes, {})) {
    if (change == 0) continue;
    m_db.run("INSERT INTO volumes VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET runs = runs + ?3", key.first,
             key.second, change);
  }
}

}  // namespace redcause
