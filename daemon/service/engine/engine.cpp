#include "service/engine/engine.hpp"

#include "base/codec.hpp"
#include "scan/extract/junit.hpp"
#include "store/facts.hpp"
#include "store/gaps.hpp"
#include "store/heads.hpp"
#include "store/open.hpp"
#include "store/renamed_signatures.hpp"
#include "store/rescans.hpp"
#include "store/run_lists.hpp"
#include "verdict/accounting/differences.hpp"
#include "verdict/failures.hpp"
#include "verdict/markers.hpp"

namespace redcause {
namespace {

/// Raise this when a change to selecting or judging should reach stored verdicts.
constexpr std::int64_t rules_version = 7;
constexpr std::size_t min_bulk_runs = 16;
constexpr std::size_t max_bulk_runs = 4000;
constexpr std::size_t max_kept_failures = 20'000;

Scan scan_of(Database& db, const Run& run) {
  auto scan = run.log ? load_scan(db, run.log->id) : Scan{};
  if (run.junit) add_report(scan, load_scan(db, run.junit->id));
  return scan;
}

}  // namespace

/// A run with its failures selected and marked, which judging other runs cannot change.
struct Engine::Case {
  StoredRun stored;
  Scan scan;  ///< With only the suspect lines of its endings, and the candidates that were waved away.
  std::vector<Failure> failures;
  std::vector<Watch> watches;  ///< Of what selecting read.
};

Engine::Engine(Database& db, JudgeSettings settings) : m_db{db}, m_settings{std::move(settings)} {
  reset_caches();
  const auto rules = hash_of(pack(m_settings), rules_version);
  if (read_meta(db, "rules") == rules) return;
  Transaction transaction{db};
  rebuild();
  settle();
  write_meta(db, "rules", rules);
  transaction.commit();
}

void Engine::reset_caches() {
  m_state = std::make_unique<State>(m_db, m_settings);
}

void Engine::rebuild() {
  delete_all_judgements(m_db);
  for (const auto key : all_runs(m_db, "")) m_state->facts.refresh(key);
}

Engine::Changes Engine::settle() {
  auto& pending = m_state->pending;
  auto& revised = m_state->revised;
  if (std::exchange(pending.rulings_changed, false)) m_state->rulings.clear();
  for (auto keys = take_backlog(); !keys.empty(); keys = take_backlog()) {
    auto cases =
        revised.empty() && keys.size() >= min_bulk_runs ? store_observations_first(keys) : std::map<RunKey, Case>{};
    for (const auto key : keys) {
      if (const auto kept = cases.extract(key)) {
        pending.backlog.judging(key);
        judge_run(kept.mapped());
      } else {
        judge_again(key);
      }
    }
  }

  m_state->outcomes.flush(m_db);
  Changes changes{.pulls = std::exchange(pending.pulls, {})};
  for (const auto& [key, one] : std::exchange(revised, {})) {
    if (one.fingerprint.before == one.fingerprint.after) continue;
    if (one.fingerprint.after != 0) changes.verdicts.push_back(key);
    if (one.pull.second != 0) changes.pulls.insert(one.pull);
  }
  for (const auto& [repo, pr] : changes.pulls) raise_revision(m_db, repo, pr);
  return changes;
}

void Engine::judge_again(RunKey key) {
  m_state->pending.backlog.judging(key);
  if (auto one = open_case(key)) judge_run(*one);
}

void Engine::postpone_judging() {
  add_stale_runs(m_db, take_backlog());
}

std::vector<RunKey> Engine::take_backlog() {
  m_state->pending.runs.flush_volumes();
  // A reclassify will judge its stale runs. Judging one here could draw all of its work into a live event's write.
  return without_stale_runs(m_db, m_state->pending.backlog.take(m_db));
}

std::optional<Engine::Case> Engine::open_case(RunKey key) {
  auto stored = load_run(m_db, key);
  if (!stored) return std::nullopt;
  StoredHistory history{m_db, m_state->lists, stored->run.repo, key, rulings(stored->run.repo)};
  auto scan = stored->judged ? scan_of(m_db, stored->run) : Scan{};
  auto failures = failures_of(*stored, scan, history);
  m_state->pending.runs.set_failure_keys(*stored, failure_keys(failures, stored->run.repo, scan));
  keep_only_suspect_lines(scan);
  std::erase_if(scan.candidates, [&](const Candidate& one) { return !was_called_harmless(one, scan); });
  scan.candidates.shrink_to_fit();
  auto watches = history.take_watches();
  return Case{std::move(*stored), std::move(scan), std::move(failures), std::move(watches)};
}

/// Stores the observations of new runs before any of them is judged. They are evidence for each other, so this saves
/// judging each several times. Returns as many of their cases as are worth keeping in memory.
std::map<RunKey, Engine::Case> Engine::store_observations_first(std::span<const RunKey> keys) {
  auto& pending = m_state->pending;
  const std::vector<Ruling> no_rulings;
  std::map<RunKey, Case> kept;
  std::size_t kept_failures = 0;
  for (std::size_t at = 0; at < keys.size(); at += max_bulk_runs) {
    std::vector<Case> newcomers;
    for (const auto key : keys.subspan(at, std::min(max_bulk_runs, keys.size() - at))) {
      auto one = has_judgement(m_db, key) ? std::nullopt : open_case(key);
      if (one && one->stored.judged) newcomers.push_back(std::move(*one));
    }
    for (auto& one : newcomers) {
      auto& stored = one.stored;
      const auto key = stored.facts.key;
      StoredHistory history{m_db, m_state->lists, stored.run.repo, key, no_rulings};
      auto observed = observe(history, m_settings, stored, one.scan, one.failures);
      save_observations(m_db, pending.backlog, stored, observed);
      kept_failures += one.failures.size() + 1;
      if (kept_failures <= max_kept_failures) kept.emplace(key, std::move(one));
    }
  }
  return kept;
}

void Engine::judge_run(Case& one) {
  auto& pending = m_state->pending;
  auto& stored = one.stored;
  const auto& run = stored.run;
  StoredHistory history{m_db, m_state->lists, run.repo, stored.facts.key, rulings(run.repo)};
  auto judgement = stored.judged ? judge(history, m_settings, stored, one.scan, std::move(one.failures)) : Judgement{};
  if (judgement.verdict) allow_for_gaps(load_gaps(m_db, stored), *judgement.verdict);
  std::ranges::copy(history.take_watches(), std::back_inserter(one.watches));
  coalesce(one.watches);
  const auto fingerprint = save_judgement(m_db, pending.backlog, stored, judgement, one.watches);
  m_state->outcomes.note(stored, judgement.verdict);
  const auto entry =
      m_state->revised.try_emplace(stored.facts.key, Revised{fingerprint, {run.repo, stored.facts.pr}}).first;
  entry->second.fingerprint.after = fingerprint.after;
}

const std::vector<Ruling>& Engine::rulings(const std::string& repo) {
  const auto [entry, added] = m_state->rulings.try_emplace(repo);
  if (added) entry->second = rulings_in_force(m_db, repo);
  return entry->second;
}

}  // namespace redcause
