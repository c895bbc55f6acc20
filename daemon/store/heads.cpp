#include "store/heads.hpp"

#include <algorithm>
#include <map>

#include "store/judgements.hpp"
#include "verdict/same_name_jobs.hpp"

namespace redcause {

// Whether a trusted source announced the run, even if only the job has reported its end.
#define REDCAUSE_ANNOUNCED "(trusted OR reports ->> '$[0].source' IS NOT 'job')"
#define REDCAUSE_LATEST_FIRST \
  REDCAUSE_ANNOUNCED " DESC, conclusion IS 0 AND trusted, attempt DESC, started DESC, conclusion DESC, id DESC"

namespace {

#define REDCAUSE_ATTEMPT "key, job, attempt, position, conclusion, trusted"

/// Takes rows of the columns above, each job's together and its latest first.
std::vector<RunKey> runs_that_count(Database& db, Rows rows, bool with_earlier) {
  struct Attempt {
    RunKey key = 0;
    std::string job;
    std::int64_t number = 0;
    Position position = 0;
    std::optional<Conclusion> conclusion;
    bool trusted = false;

    [[nodiscard]] bool failed() const { return conclusion >= Conclusion::failure; }
  };
  const auto is_another_job = [&](const Attempt& one, const Attempt& latest) {
    return (!one.conclusion || one.failed()) && one.number == latest.number && one.position == latest.position &&
           counts_beside(load_run(db, latest.key).value().facts, load_run(db, one.key).value().facts,
                         load_verdict(db, one.key));
  };
  const auto is_unanswered = [&](const Attempt& one, const Attempt& latest) {
    const auto earlier = one.trusted && one.failed() ? load_verdict(db, one.key) : std::nullopt;
    const auto later = earlier ? load_verdict(db, latest.key) : std::nullopt;
    return later && is_still_blamed(*earlier, *later);
  };
  std::vector<RunKey> keys;
  Attempt latest;
  bool is_settled = false;  // A later attempt of the job passed, or counts already.
  for (Attempt one; rows.next(one.key, one.job, one.number, one.position, one.conclusion, one.trusted);) {
    if (one.job != latest.job) {
      latest = one;
      is_settled = !one.failed();
      keys.push_back(one.key);
    } else if (with_earlier && (is_another_job(one, latest) || (!is_settled && is_unanswered(one, latest)))) {
      is_settled = true;
      keys.push_back(one.key);
    } else if (one.trusted && one.conclusion == Conclusion::success) {
      is_settled = true;
    }
  }
  return keys;
}

/// Whether a job's latest attempt on the head is under way, or has failed with no proven excuse.
bool has_open_failure(Database& db, std::string_view repo, std::string_view head, std::int64_t pr) {
  return std::ranges::any_of(latest_attempts(db, repo, head, pr), [&](RunKey key) {
    const auto verdict = load_verdict(db, key);
    return verdict ? !verdict->decision.proven || verdict->masked : !load_run(db, key).value().run.ended();
  });
}

}  // namespace

std::string newest_head(Database& db, std::string_view repo, std::int64_t pr) {
  struct Rank {
    bool trusted = false;
    Time time = 0;
    Time first_run = 0;                             ///< Orders heads that were pushed within one second.
    auto operator<=>(const Rank&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
  };
  // A head that was never announced dates from its first run.
  std::map<std::string, Rank> heads;
  std::string head;
  Rank rank;
  for (auto runs = db.query("SELECT sha, " REDCAUSE_ANNOUNCED ", min(started) FROM runs INDEXED BY runs_by_pull"
                            " WHERE pull = ? AND pull != 0 GROUP BY 1, 2 ORDER BY 1, 2",
                            key_of(repo, pr));
       runs.next(head, rank.trusted, rank.time);) {
    heads[head] = {rank.trusted, rank.time, rank.time};
  }
  // A head that is pushed again is dated by its latest report. If its only report is over an hour later than its first
  // run, that date is wrong and the run's is kept.
  auto changes = db.query(
      "SELECT head, trusted, coalesce(reports ->> '$[0].time', 0), (SELECT count(DISTINCT value ->> 'time') FROM"
      " json_each(reports)) FROM changes WHERE repo = ? AND pr = ?",
      repo, pr);
  for (int dates = 0; changes.next(head, rank.trusted, rank.time, dates);) {
    const auto [found, added] = heads.try_emplace(head, Rank{rank.trusted, rank.time, INT64_MAX});
    auto& by_runs = found->second;
    const bool misdated = by_runs.trusted && by_runs.time > 0 && dates == 1 && rank.time > by_runs.time + hour;
    rank.first_run = by_runs.first_run;
    if (!added && !misdated) by_runs = rank.trusted ? rank : std::max(rank, by_runs);
  }
  // A date in the future does not show that a head is newer than one that has a real date.
  const auto latest_real = now() + day;
  for (auto& [sha, dated] : heads) {
    if (dated.time > latest_real) dated.time -= INT64_MAX;
  }
  const auto newest =
      std::ranges::max_element(heads, {}, [](const auto& one) { return std::tie(one.second, one.first); });
  if (newest == heads.end()) return {};
  // Where the dates do not say which head is the newest, a green one must not hide one that fails.
  for (const auto& [sha, dated] : heads) {
    const bool may_be_newer = dated == newest->second || (dated.time == 0 && dated.trusted == newest->second.trusted);
    if (sha != newest->first && may_be_newer && has_open_failure(db, repo, sha, pr)) return sha;
  }
  return newest->first;
}

std::vector<RunKey> latest_attempts(Database& db, std::string_view repo, std::string_view sha, std::int64_t pr) {
  return runs_that_count(
      db,
      db.query("SELECT " REDCAUSE_ATTEMPT
               " FROM runs WHERE head = ? AND pr = ? AND +lane = ? ORDER BY job, " REDCAUSE_LATEST_FIRST,
               key_of(repo, sha), pr, pr != 0 ? Lane::pull : Lane::trunk),
      pr != 0);
}

std::vector<RunKey> latest_attempts_outside_pulls(Database& db, std::string_view repo, std::string_view sha) {
  return runs_that_count(
      db,
      db.query("SELECT " REDCAUSE_ATTEMPT " FROM runs WHERE head = ? AND +pr = 0 ORDER BY job, " REDCAUSE_LATEST_FIRST,
               key_of(repo, sha)),
      true);
}

bool is_superseded(Database& db, const StoredRun& stored, std::string_view newest) {
  const auto& [facts, run] = std::tie(stored.facts, stored.run);
  if (facts.pr != 0 && newest != run.commit) return true;
  auto rows =
      db.query("SELECT " REDCAUSE_ATTEMPT
               " FROM runs INDEXED BY runs_by_head WHERE head = ? AND family = ? AND pr = ? AND lane = ? AND job = ?"
               " ORDER BY " REDCAUSE_LATEST_FIRST,
               key_of(run.repo, run.commit), facts.family, facts.pr, facts.lane, run.job);
  return std::ranges::count(runs_that_count(db, std::move(rows), facts.pr != 0), facts.key) == 0;
}

bool is_always_skipped(Database& db, Hash family) {
  return db
      .value<bool>(
          "SELECT max(conclusion IS NOT 0) = 0 AND max(NOT EXISTS (SELECT 1 FROM runs WHERE head = recent.head"
          " AND (conclusion IS NULL OR conclusion > 1))) FROM (SELECT head, conclusion, lane FROM runs INDEXED BY"
          " runs_by_start WHERE family = ? AND evidence ORDER BY started DESC LIMIT 100) AS recent WHERE lane = 1",
          family)
      .value_or(false);
}

std::int64_t revision_of(Database& db, std::string_view repo, std::int64_t pr) {
  return db.value<std::int64_t>("SELECT revision FROM pulls WHERE repo = ? AND pr = ?", repo, pr).value_or(0);
}

void raise_revision(Database& db, std::string_view repo, std::int64_t pr) {
  db.run("INSERT INTO pulls VALUES (?1, ?2, 1, ?3) ON CONFLICT DO UPDATE SET revision = revision + 1, changed_at = ?3",
         repo, pr, now());
}

}  // namespace redcause
