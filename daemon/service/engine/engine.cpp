#include "service/engine/engine.hpp"

#include "base/codec.hpp"
#include "scan/extract/junit.hpp"
#include "scan/extract/select.hpp"
#include "scan/extract/signature.hpp"
#include "store/facts.hpp"
#include "store/gaps.hpp"
#include "store/open.hpp"
#include "verdict/markers.hpp"
#include "verdict/noise.hpp"
#include "verdict/sighting.hpp"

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

/// A job cannot vouch for the loss of its own runner, but the forge can.
void blame_lost_runner(std::vector<Failure>& failures) {
  std::erase_if(failures, [](const Failure& failure) { return failure.kind == Kind::opaque; });
  Failure lost{.kind = Kind::infra, .message = "The runner was lost.", .transient = true, .stops = true};
  sign(lost);
  failures.push_back(std::move(lost));
}

std::vector<Failure> failures_of(const StoredRun& stored, const Scan& scan, History& history) {
  const auto& run = stored.run;
  if (!run.failed()) return {};
  Noise noise{history, stored.facts};
  auto failures = select_failures(scan, run.conclusion == Conclusion::timed_out ? Ended::timed_out : Ended::failed,
                                  std::ref(noise));
  if (run.lost && run.conclusion == Conclusion::failure && stored.facts.trusted) blame_lost_runner(failures);
  for (auto& failure : failures) {
    if (!run.step.empty() && scan.endings.size() <= 1) failure.step = run.step;
  }
  return failures;
}

std::vector<Failure> mark_failures(StoredRun& stored, const Scan& scan, History& history, RunWriter& runs) {
  auto failures = failures_of(stored, scan, history);
  std::vector<Mark> marks;
  marks.reserve(failures.size());
  for (const auto& failure : failures)
    marks.push_back(mark_of(failure, stored.run.repo, scan.stopped_early || !scan.cut.empty()));
  runs.set_marks(stored, std::move(marks));
  return failures;
}

/// A run that is no evidence keeps its failures for its own head and for readers, and is nobody's witness.
Judgement without_hearsay(Judgement judgement, const StoredRun& stored) {
  if (stored.evidence || !stored.facts.trusted) return judgement;
  judgement.flaked = false;
  judgement.trunk_failures.clear();
  for (auto& occurrence : judgement.occurrences) occurrence.lane = Lane::other;
  return judgement;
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
    Gist gist;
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
      const auto gist = judge_run(*one, holding);
      revised.try_emplace(key, Revised{gist, {stored->run.repo, stored->facts.pr}}).first->second.gist.after =
          gist.after;
    }
  }

  m_state->outcomes.flush(m_db);
  Changes changes{.pulls = std::exchange(pending.pulls, {})};
  for (const auto& [key, one] : revised) {
    if (one.gist.before == one.gist.after) continue;
    if (one.gist.after != 0) changes.verdicts.push_back(key);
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
  auto failures = mark_failures(*stored, scan, history, m_state->pending.runs);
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
      auto observed =
          without_hearsay(observe(history, m_settings, stored.run, stored.facts, one.scan, one.failures), stored);
      pending.runs.set_flaked(stored, observed.flaked);
      save_observations(m_db, pending.backlog, key, observed);
      kept_failures += one.failures.size() + 1;
      if (kept_failures <= max_kept_failures) kept.emplace(key, std::move(one));
    }
    pending.runs.flush_volumes();
  }
  return kept;
}

Gist Engine::judge_run(Case& one, bool holding) {
  auto& pending = m_state->pending;
  auto& stored = one.stored;
  const auto& run = stored.run;
  StoredHistory history{m_db, m_state->lists, run.repo, stored.facts.key, rulings(run.repo)};
  auto judgement =
      stored.judged
          ? without_hearsay(judge(history, m_settings, run, stored.facts, one.scan, std::move(one.failures)), stored)
          : Judgement{};
  if (judgement.verdict) allow_for_gaps(m_db, stored, *judgement.verdict);
  pending.runs.set_flaked(stored, judgement.flaked);
  std::ranges::copy(history.take_watches(), std::back_inserter(one.watches));
  coalesce(one.watches);
  const auto gist = save_judgement(m_db, pending.backlog, stored, judgement, one.watches, holding);
  if (!gist.held) m_state->outcomes.note(stored, judgement.verdict);
  return gist;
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
