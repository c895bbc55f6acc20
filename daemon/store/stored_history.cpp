#include "store/stored_history.hpp"

#include <algorithm>

#include "base/sorted.hpp"
#include "store/facts.hpp"
#include "store/flake_history.hpp"
#include "store/judgements.hpp"
#include "store/logs.hpp"
#include "store/runs.hpp"

namespace redcause {
namespace {

/// Returns the start of the run at which the walk was stopped, or else `end`.
Time visit_runs(Rows rows, Time end, const History::VisitRun& visit) {
  for (RunFacts run; rows.next();) {
    read_run_facts(rows, run);
    if (!visit(run)) return run.started;
  }
  return end;
}

}  // namespace

History::HashList ListCache::get(Database& db, Hash key) {
  constexpr std::size_t max_hashes = 1'000'000;
  if (const auto found = m_lists.find(key); found != m_lists.end()) return found->second;
  auto list = std::make_shared<const std::vector<Hash>>(load_list(db, key));
  if (m_hashes > max_hashes) *this = {};
  m_hashes += list->size() + 16;
  return m_lists[key] = std::move(list);
}

void StoredHistory::watch(Topic topic, Hash subject, std::int64_t from, std::int64_t to) {
  m_watches.push_back({topic_of(topic, subject), std::min(from, to), std::max(from, to)});
}

std::vector<Watch> StoredHistory::take_watches() {
  coalesce(m_watches);
  return std::move(m_watches);
}

std::optional<PlacedCommit> StoredHistory::commit(std::string_view sha) {
  watch(Topic::commit, key_of(m_repo, sha));
  return find_commit(m_db, m_repo, sha);
}

std::optional<Commit> StoredHistory::commit_at(Position position) {
  watch(Topic::layout, 0, position, position);
  return redcause::commit_at(m_db, position);
}

std::vector<PlacedCommit> StoredHistory::landings(std::int64_t pr) {
  watch(Topic::landings, key_of(m_repo, pr));
  return read_commits(
      m_db.query("SELECT reports, position FROM commits INDEXED BY commits_by_pr WHERE repo = ? AND pr = ? AND pr != 0 "
                 "ORDER BY time, sha",
                 m_repo, pr));
}

std::vector<PlacedCommit> StoredHistory::reverts_of(std::string_view sha) {
  watch(Topic::reverts, key_of(m_repo, sha));
  return read_commits(m_db.query(
      "SELECT reports, position FROM commits WHERE repo = ? AND reverts = ? AND reverts != ''", m_repo, sha));
}

std::vector<PlacedCommit> StoredHistory::reverts_between(Position from, Position to) {
  if (to < from) return {};
  watch(Topic::layout, 0, from, to);
  return read_commits(m_db.query(
      "SELECT reports, position FROM commits WHERE position BETWEEN ? AND ? AND reverts != '' ORDER BY position DESC",
      from, to));
}

std::optional<Change> StoredHistory::change(std::int64_t pr, std::string_view head) {
  watch(Topic::change, key_of(m_repo, head));
  auto found = find_change(m_db, m_repo, pr, head);
  return found && is_trusted(found->source) ? found : std::nullopt;
}

std::optional<Change> StoredHistory::change_at(std::int64_t pr, Time time) {
  watch(Topic::pull, key_of(m_repo, pr));
  return read_change(
      m_db.query("SELECT reports FROM changes WHERE repo = ?1 AND pr = ?2 AND trusted ORDER BY time > ?3, abs(time - "
                 "?3), head LIMIT 1",
                 m_repo, pr, time));
}

std::vector<std::int64_t> StoredHistory::pulls_with_patch(std::string_view patch_id) {
  watch(Topic::patch, key_of(m_repo, patch_id));
  auto pulls = m_db.column<std::int64_t>(
      "SELECT pr FROM changes WHERE repo = ? AND patch_id = ? AND patch_id != '' AND trusted", m_repo, patch_id);
  sort_without_repeats(pulls);
  return pulls;
}

std::optional<RunFacts> StoredHistory::run(std::string_view id) {
  auto rows = m_db.query("SELECT " REDCAUSE_RUN_FACTS " FROM runs WHERE repo = ? AND id = ? AND evidence", m_repo, id);
  if (!rows.next()) return std::nullopt;
  RunFacts facts;
  read_run_facts(rows, facts);
  watch(Topic::head_runs, hash_of(facts.family, key_of(m_repo, facts.commit)));
  return facts;
}

Reach StoredHistory::reach(RunKey run) {
  const auto merged = load_run(m_db, run).value().run;
  return merged.log ? load_scan(m_db, merged.log->id).reach : Reach{};
}

std::vector<RunFacts> StoredHistory::runs_on(std::string_view commit, Hash family) {
  const auto head = key_of(m_repo, commit);
  watch(Topic::head_runs, hash_of(family, head));
  std::vector<RunFacts> runs;
  auto rows = m_db.query(
      "SELECT " REDCAUSE_RUN_FACTS " FROM runs INDEXED BY runs_by_head WHERE head = ? AND family = ?", head, family);
  while (rows.next()) read_run_facts(rows, runs.emplace_back());
  std::ranges::sort(runs, {}, [](const RunFacts& run) { return std::tie(run.attempt, run.time, run.id); });
  return runs;
}

void StoredHistory::walk_trunk(Hash family, Position from, Position to, const VisitCommit& visit) {
#define REDCAUSE_WALK \
  "SELECT " REDCAUSE_RUN_FACTS " FROM runs INDEXED BY runs_by_family WHERE family = ?1 AND lane = 2 AND evidence"
  auto rows = m_db.query(from <= to ? REDCAUSE_WALK " AND position BETWEEN ?2 AND ?3 ORDER BY position"
                                    : REDCAUSE_WALK " AND position BETWEEN ?3 AND ?2 ORDER BY position DESC",
                         family, from, to);
  std::vector<RunFacts> runs;
  for (bool more = true; more;) {
    RunFacts next;
    more = rows.next();
    if (more) read_run_facts(rows, next);
    if (!runs.empty() && (!more || next.position != runs.front().position)) {
      std::ranges::sort(runs, {}, &RunFacts::id);
      if (!visit(runs.front().position, runs)) {
        to = runs.front().position;
        break;
      }
      runs.clear();
    }
    runs.push_back(std::move(next));
  }
  watch(Topic::trunk_runs, family, from, to);
}

#define REDCAUSE_FORTH " AND started BETWEEN ?2 AND ?3 ORDER BY started, id"
#define REDCAUSE_BACK " AND started BETWEEN ?3 AND ?2 ORDER BY started DESC, id"

void StoredHistory::walk_trunk_in_time(Hash family, Time from, Time to, const VisitRun& visit) {
#define REDCAUSE_TRUNK \
  "SELECT " REDCAUSE_RUN_FACTS " FROM runs INDEXED BY trunk_runs_by_start WHERE family = ?1 AND evidence AND lane = 2"
  auto rows = m_db.query(from < to ? REDCAUSE_TRUNK REDCAUSE_FORTH : REDCAUSE_TRUNK REDCAUSE_BACK, family, from, to);
  watch(Topic::trunk_in_time, family, from, visit_runs(std::move(rows), to, visit));
}

#define REDCAUSE_GREEN " FROM runs INDEXED BY green_runs_by_start WHERE family = ?1 AND evidence AND conclusion = 1"

void StoredHistory::walk_passes(Hash family, Position low, Position high, Time from, Time to, const VisitRun& visit) {
#define REDCAUSE_PASSES "SELECT " REDCAUSE_RUN_FACTS REDCAUSE_GREEN " AND position BETWEEN ?4 AND ?5"
  auto rows = m_db.query(from < to ? REDCAUSE_PASSES REDCAUSE_FORTH : REDCAUSE_PASSES REDCAUSE_BACK, family, from, to,
                         low, high);
  watch(Topic::passes, family, from, visit_runs(std::move(rows), to, visit));
}

void StoredHistory::walk_pull_passes(Hash family, Position base, const VisitRun& visit) {
  constexpr Time end_of_time = INT64_MAX / 2;
  auto rows = m_db.query("SELECT " REDCAUSE_RUN_FACTS
                         " FROM runs INDEXED BY runs_by_family WHERE family = ? AND lane = 1"
                         " AND evidence AND position = ? AND conclusion = 1 ORDER BY started, id",
                         family, base);
  watch(Topic::pull_passes, hash_of(base, family), -end_of_time, visit_runs(std::move(rows), end_of_time, visit));
}

std::int64_t StoredHistory::count_passes(Hash family, Time from, Time to, std::int64_t limit) {
  std::int64_t count = 0;
  Time last = 0;
  m_db.query("SELECT count(*), max(started) FROM (SELECT started" REDCAUSE_GREEN
             " AND started BETWEEN ?2 AND ?3 ORDER BY started LIMIT ?4)",
             family, from, to, limit)
      .next(count, last);
  watch(Topic::passes, family, from, count == limit ? last : to);
  return count;
}

NewFailureCounts StoredHistory::new_failures(Hash family, Sort sort, Time latest, Time earliest, int limit) {
  auto rows = m_db.query(
      "SELECT time, stayed FROM new_failures WHERE family = ? AND sort = ? AND time BETWEEN ? AND ?"
      " ORDER BY time DESC, run_id DESC LIMIT ?",
      family, sort, earliest, latest, limit);
  NewFailureCounts found;
  Time last = 0;
  for (bool stayed = false; rows.next(last, stayed);) ++(stayed ? found.stayed : found.went_away);
  watch(Topic::new_failures, habit_key(family, sort), latest,
        found.stayed + found.went_away == limit ? last : earliest);
  return found;
}

FlakeHistory& StoredHistory::flakes() {
  if (!m_flakes) m_flakes = stored_flake_history(m_db, m_repo, m_run, m_rulings, m_watches);
  return *m_flakes;
}

bool StoredHistory::scanned_alike(RunKey other) {
  if (!m_scanners_vary) m_scanners_vary = m_db.value<int>("SELECT count(*) > 1 FROM pattern_sets") == 1;
  if (!*m_scanners_vary || scanner_of(other) == scanner_of(m_run)) return true;
  // Only "no" needs a watch. Scans that were alike stay comparable when their scanner hashes change, and a change to
  // the scans themselves is watched already.
  watch(Topic::scanners, 0);
  return false;
}

Hash StoredHistory::scanner_of(RunKey run) {
  const auto [entry, added] = m_scanners.try_emplace(run);
  if (added) {
    const auto merged = load_run(m_db, run).value().run;
    const auto log = merged.log ? merged.log : merged.junit;
    entry->second = load_log_row(m_db, log ? log->id : 0).value_or(LogRow{}).scanner;
  }
  return entry->second;
}

std::vector<Occurrence> StoredHistory::occurrences(Hash identity, Hash family, Moment from, Moment to, int limit) {
#define REDCAUSE_OTHERS(index, where)                                 \
  "SELECT " REDCAUSE_OCCURRENCE " FROM occurrences INDEXED BY " index \
  " WHERE identity = ?1 AND run != ?3 AND trusted" where
#define REDCAUSE_NEAREST(others)                                                             \
  (from < to ? others " AND moment BETWEEN ?4 AND ?5 ORDER BY moment, time, run_id LIMIT ?6" \
             : others " AND moment BETWEEN ?5 AND ?4 ORDER BY moment DESC, time DESC, run_id DESC LIMIT ?6")
  auto found = read_occurrences(
      m_db.query(family == 0 ? REDCAUSE_NEAREST(REDCAUSE_OTHERS("occurrences_in_order", ""))
                             : REDCAUSE_NEAREST(REDCAUSE_OTHERS("occurrences_by_family", " AND family = ?2")),
                 identity, family, m_run, from, to, limit));
  watch(Topic::occurrences, hash_of(family, identity), from,
        std::ssize(found) == limit ? moment_of(found.back().time, found.back().run_id) : to);
  return found;
}

std::vector<TrunkFailure> StoredHistory::trunk_failures(Hash identity, Position from, Position to, int limit) {
#define REDCAUSE_PLACED \
  "SELECT " REDCAUSE_TRUNK_FAILURE " FROM trunk_failures INDEXED BY trunk_failures_by_position WHERE identity = ?1"
  // The identity 0 stands for every failure, and is asked for one commit at a time.
  auto found = read_trunk_failures(m_db.query(
      identity == 0 ? "SELECT " REDCAUSE_TRUNK_FAILURE " FROM trunk_failures INDEXED BY trunk_failures_in_order"
                      " WHERE ?1 = 0 AND position BETWEEN ?2 AND ?3 ORDER BY position, run_id, identity LIMIT ?4"
      : from < to   ? REDCAUSE_PLACED " AND position BETWEEN ?2 AND ?3 ORDER BY position, run_id LIMIT ?4"
                    : REDCAUSE_PLACED " AND position BETWEEN ?3 AND ?2 ORDER BY position DESC, run_id LIMIT ?4",
      identity, from, to, limit));
  watch(Topic::trunk_failures, identity, from, std::ssize(found) == limit ? found.back().position : to);
  return found;
}

Position StoredHistory::fixed_by(Hash identity, Hash family, Position position) {
  Position last = position + whole_chain;
  Position fix = 0;
  m_db.query(
          "SELECT position, fixed_by FROM trunk_failures INDEXED BY window_ends"
          " WHERE identity = ? AND family = ? AND fixed_by != 0 AND position BETWEEN ? AND ? ORDER BY position",
          identity, family, position, last)
      .next(last, fix);
  watch(Topic::window_ends, hash_of(family, identity), position, last);
  return fix;
}

}  // namespace redcause
