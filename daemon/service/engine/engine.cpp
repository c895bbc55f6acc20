#include "service/engine/engine.hpp"

#include "base/codec.hpp"
#include "scan/extract/junit.hpp"
#include "store/facts.hpp"
#include "store/gaps.hpp"
#include "store/open.hpp"
#include "verdict/failures.hpp"
#include "verdict/markers.hpp"

namespace redcause {
namespace {

/// Raise this when a change to selecting or judging should reach stored verdicts.
constexpr std::int64_t rules_version = 2;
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
  Scan scan;  ///< Without the endings, and with only the candidates that were waved away.
  std::vector<Failure> failures;
  std::vector<Watch> watches;  ///< Of what selecting read.
};

Engine::Engine(Database& db, JudgeSettings settings) : m_db{db}, m_settings{std::move(settings)} {
  forget();
  const auto rules = hash_of(pack(m_settings), rules_version);
  if (read_meta(db, "rules") == rules) return;
  Transaction transaction{db};
  rebuild();
  settle();
  write_meta(db, "rules", rules);
  transaction.commit();
}

void Engine::forget() {
  m_state = std::make_unique<State>(m_db, m_settings);
}

void Engine::rebuild() {
  m_db.script(
      "DELETE FROM judgements; DELETE FROM watches; DELETE FROM occurrences; DELETE FROM trunk_failures;"
      "DELETE FROM held_verdicts; DELETE FROM held_occurrences; DELETE FROM held_trunk_failures;"
      "DELETE FROM volumes; UPDATE runs SET marks = x'', flaked = 0, evidence = 0");
  for (const auto key : m_db.column<RunKey>("SELECT key FROM runs ORDER BY key")) m_state->facts.refresh(key);
}

Engine::Changes Engine::settle() {
  auto& pending = m_state->pending;
  const bool holding = std::exchange(m_state->holding, false);
  const auto go_on = std::exchange(m_state->go_on, {});
  if (holding) pending.pulls.clear();
  if (std::exchange(pending.rulings_changed, false)) m_state->rulings.clear();
  struct Revised {
    Fingerprints fingerprint;
    std::pair<std::string, std::int64_t> pull;
  };
  std::map<RunKey, Revised> revised;
  for (;;) {
    pending.runs.flush_volumes();
    const auto keys = pending.backlog.take(m_db);
    if (keys.empty()) break;
    const bool in_bulk = revised.empty() && keys.size() >= min_bulk_runs && !holding;
    auto cases = in_bulk ? introduce(keys) : std::map<RunKey, Case>{};
    for (const auto key : keys) {
      if (go_on && !go_on()) return {};
      pending.backlog.judging(key);
      const auto kept = cases.extract(key);
      auto one = kept ? std::move(kept.mapped()) : open_case(key);
      if (!one) continue;
      const auto* stored = &one->stored;
      const auto fingerprint = judge_run(*one, holding);
      revised.try_emplace(key, Revised{fingerprint, {stored->run.repo, stored->facts.pr}})
          .first->second.fingerprint.after = fingerprint.after;
    }
  }

  m_state->outcomes.flush(m_db);
  Changes changes{.pulls = std::exchange(pending.pulls, {})};
  for (const auto& [key, one] : revised) {
    if (one.fingerprint.before == one.fingerprint.after) continue;
    if (one.fingerprint.after != 0) changes.verdicts.push_back(key);
    if (one.pull.second != 0) changes.pulls.insert(one.pull);
  }
  for (const auto& [repo, pr] : changes.pulls) {
    m_db.run("INSERT INTO pulls VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET revision = revision + 1", repo, pr);
  }
  return changes;
}

std::optional<Engine::Case> Engine::open_case(RunKey key) {
  auto stored = load_run(m_db, key);
  if (!stored) return std::nullopt;
  StoredHistory history{m_db, m_state->lists, stored->run.repo, key, rulings(stored->run.repo)};
  auto scan = stored->judged ? scan_of(m_db, stored->run) : Scan{};
  auto failures = failures_of(*stored, scan, history);
  m_state->pending.runs.set_marks(*stored, marks_of(failures, stored->run.repo, scan));
  std::erase_if(scan.candidates, [&](const Candidate& one) { return !is_waved_away(one, scan); });
  scan.candidates.shrink_to_fit();
  scan.endings = std::vector<Ending>{};
  auto watches = history.take_watches();
  return Case{std::move(*stored), std::move(scan), std::move(failures), std::move(watches)};
}

/// New runs that arrive together are evidence for each other. Storing that first saves judging each several times.
/// Returns as many of their cases as it is worth keeping.
std::map<RunKey, Engine::Case> Engine::introduce(std::span<const RunKey> keys) {
  auto& pending = m_state->pending;
  const std::vector<Ruling> no_rulings;
  std::map<RunKey, Case> kept;
  std::size_t kept_failures = 0;
  for (std::size_t at = 0; at < keys.size(); at += max_bulk_runs) {
    std::vector<Case> newcomers;
    for (const auto key : keys.subspan(at, std::min(max_bulk_runs, keys.size() - at))) {
      auto one = m_db.value<int>("SELECT 1 FROM judgements WHERE run = ?", key) ? std::nullopt : open_case(key);
      if (one && one->stored.judged) newcomers.push_back(std::move(*one));
    }
    for (auto& one : newcomers) {
      auto& stored = one.stored;
      const auto key = stored.facts.key;
      StoredHistory history{m_db, m_state->lists, stored.run.repo, key, no_rulings};
      auto observed = observe(history, m_settings, stored, one.scan, one.failures);
      pending.runs.set_flaked(stored, observed.flaked);
      save_observations(m_db, pending.backlog, key, observed);
      kept_failures += one.failures.size() + 1;
      if (kept_failures <= max_kept_failures) kept.emplace(key, std::move(one));
    }
    pending.runs.flush_volumes();
  }
  return kept;
}

Fingerprints Engine::judge_run(Case& one, bool holding) {
  auto& pending = m_state->pending;
  auto& stored = one.stored;
  const auto& run = stored.run;
  StoredHistory history{m_db, m_state->lists, run.repo, stored.facts.key, rulings(run.repo)};
  auto judgement = stored.judged ? judge(history, m_settings, stored, one.scan, std::move(one.failures)) : Judgement{};
  if (judgement.verdict) allow_for_gaps(load_gaps(m_db, stored), *judgement.verdict);
  pending.runs.set_flaked(stored, judgement.flaked);
  std::ranges::copy(history.take_watches(), std::back_inserter(one.watches));
  coalesce(one.watches);
  const auto fingerprint = save_judgement(m_db, pending.backlog, stored, judgement, one.watches, holding);
  if (!fingerprint.held) m_state->outcomes.note(stored, judgement.verdict);
  return fingerprint;
}

const std::vector<Ruling>& Engine::rulings(const std::string& repo) {
  const auto [entry, added] = m_state->rulings.try_emplace(repo);
  if (added) {
    entry->second = load_rulings(m_db, repo);
    std::erase_if(entry->second, std::not_fn(in_force));
  }
  return entry->second;
}

}  // namespace redcause
