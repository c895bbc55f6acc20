#include "engine/engine.hpp"

#include "extract/junit.hpp"
#include "extract/select.hpp"
#include "extract/signature.hpp"
#include "judge/noise.hpp"
#include "judge/sighting.hpp"
#include "model/codec.hpp"
#include "store/facts.hpp"
#include "store/open.hpp"

namespace redcause {
namespace {

/// Raise this when a change to selecting or judging should reach stored verdicts.
constexpr std::int64_t rules_version = 1;
constexpr std::size_t min_bulk_runs = 16;
constexpr std::size_t max_bulk_runs = 4000;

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

/// New runs that arrive together are evidence for each other. Storing that first saves judging each several times.
void introduce(Database& db, const JudgeSettings& settings, Pending& pending, ListCache& lists,
               std::span<const RunKey> keys) {
  struct Newcomer {
    StoredRun stored;
    Scan scan;
    std::vector<Failure> failures;
  };
  const std::vector<Ruling> no_rulings;
  std::vector<Newcomer> newcomers;
  for (const auto key : keys) {
    auto stored = db.value<int>("SELECT 1 FROM judgements WHERE run = ?", key) ? std::nullopt : load_run(db, key);
    if (!stored || !stored->judged) continue;
    StoredHistory history{db, lists, stored->run.repo, key, no_rulings};
    auto scan = scan_of(db, stored->run);
    auto failures = mark_failures(*stored, scan, history, pending.runs);
    newcomers.push_back({std::move(*stored), {.recovered = std::move(scan.recovered)}, std::move(failures)});
  }
  for (auto& [stored, scan, failures] : newcomers) {
    StoredHistory history{db, lists, stored.run.repo, stored.facts.key, no_rulings};
    auto observed = observe(history, settings, stored.run, stored.facts, scan, failures);
    pending.runs.set_flaked(stored, observed.flaked);
    save_observations(db, pending.backlog, stored.facts.key, observed);
  }
  pending.runs.flush_volumes();
}

}  // namespace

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
      "DELETE FROM volumes; UPDATE runs SET marks = x'', flaked = 0, evidence = 0");
  for (const auto key : m_db.column<RunKey>("SELECT key FROM runs ORDER BY key")) m_state->facts.refresh(key);
}

Engine::Changes Engine::settle() {
  auto& pending = m_state->pending;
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
    const bool in_bulk = revised.empty() && keys.size() >= min_bulk_runs;
    for (std::size_t at = 0; in_bulk && at < keys.size(); at += max_bulk_runs) {
      introduce(m_db, m_settings, pending, m_state->lists,
                std::span{keys}.subspan(at, std::min(max_bulk_runs, keys.size() - at)));
    }
    for (const auto key : keys) {
      auto stored = load_run(m_db, key);
      if (!stored) continue;
      const auto gist = judge_run(*stored);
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

Gist Engine::judge_run(StoredRun& stored) {
  auto& pending = m_state->pending;
  const auto& run = stored.run;
  pending.backlog.judging(stored.facts.key);
  StoredHistory history{m_db, m_state->lists, run.repo, stored.facts.key, rulings(run.repo)};
  const auto scan = stored.judged ? scan_of(m_db, run) : Scan{};
  auto failures = mark_failures(stored, scan, history, pending.runs);
  auto judgement =
      stored.judged ? judge(history, m_settings, run, stored.facts, scan, std::move(failures)) : Judgement{};
  pending.runs.set_flaked(stored, judgement.flaked);
  m_state->outcomes.note(stored, judgement.verdict);
  return save_judgement(m_db, pending.backlog, stored, std::move(judgement), history.take_watches());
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
