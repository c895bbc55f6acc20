#include "store/judgements.hpp"

#include <array>

#include "base/codec.hpp"
#include "store/dry_run_copy.hpp"
#include "store/logs.hpp"
#include "verdict/flake_history.hpp"

namespace redcause {
namespace {

Hash fingerprint_of(const Decision& decision, Hash seed) {
  const std::array parts{static_cast<char>(decision.label),  static_cast<char>(decision.reason),
                         static_cast<char>(decision.action), static_cast<char>(decision.provisional),
                         static_cast<char>(decision.proven), static_cast<char>(decision.blame <= reassuring_blame)};
  return hash_of({parts.data(), parts.size()}, hash_of(decision.rebase_onto, seed));
}

Hash fingerprint_of(const Verdict& verdict, std::int64_t pr) {
  auto fingerprint = fingerprint_of(verdict.decision, pr * 2 + (verdict.masked ? 1 : 0));
  for (const auto& [failure, decision] : verdict.failures)
    fingerprint = fingerprint_of(decision, hash_of(failure.signature, fingerprint));
  return fingerprint;
}

/// The latest failed runs whose verdicts hold this hash. It reads them all, since a failure has several names.
std::vector<RunKey> runs_naming(Database& db, std::string_view repo, Hash name, int limit) {
  if (name == 0) return {};
  return db.column<RunKey>(
      "SELECT run FROM judgements WHERE repo = ? AND label != '' AND instr(verdict, ?) ORDER BY time DESC LIMIT ?",
      repo, "\":" + std::to_string(name), limit);
}

}  // namespace

Fingerprints save_judgement(Database& db, Backlog& backlog, const StoredRun& run, Judgement& judgement,
                            const std::vector<Watch>& watches) {
  const auto& facts = run.facts;
  const auto& verdict = judgement.verdict;
  const auto text = verdict ? pack(*verdict) : "";
  Fingerprints fingerprint{.after = verdict ? fingerprint_of(*verdict, facts.pr) : 0};
  std::vector<Watch> old_watches;
  bool same = false;
  db.query("SELECT gist, watches, pr = ? AND time = ? AND id = ? AND verdict = ? FROM judgements WHERE run = ?",
           facts.pr, facts.time, facts.id, text, facts.key)
      .next(fingerprint.before, old_watches, same);
  save_observations(db, backlog, run, judgement);
  if (verdict) label_occurrences(db, run, *verdict);
  replace_watches(db, facts.key, old_watches, watches);

  if (!verdict && judgement.occurrences.empty() && watches.empty()) {
    db.run("DELETE FROM judgements WHERE run = ?", facts.key);
  } else if (!same || old_watches != watches || fingerprint.before != fingerprint.after) {
    const std::string_view label = verdict ? name_of(verdict->decision.label) : "";
    db.run("REPLACE INTO judgements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", facts.key, run.run.repo, facts.pr, facts.time,
           facts.id, label, fingerprint.after, Blob::of(watches), text);
  }
  return fingerprint;
}

bool has_judgement(Database& db, RunKey run) {
  return db.value<int>("SELECT 1 FROM judgements WHERE run = ?", run).has_value();
}

void delete_all_judgements(Database& db) {
  db.script(
      "DELETE FROM judgements; DELETE FROM watches; DELETE FROM occurrences; DELETE FROM trunk_failures;"
      "DELETE FROM flake_failures; DELETE FROM ruled_tests;"
      "DELETE FROM new_failures; DELETE FROM volumes; DELETE FROM stale_runs; UPDATE runs SET marks = x'', evidence = "
      "0");
}

std::vector<RunKey> runs_concerned(Database& db, const Ruling& ruling) {
  if (ruling.kind == RulingKind::overrule) {
    const auto run = find_run(db, ruling.repo, ruling.run);
    return run ? std::vector{*run} : std::vector<RunKey>{};
  }
  if (is_about_a_test(ruling.kind)) {
    return db.column<RunKey>("SELECT run FROM flake_failures WHERE flake = ? ORDER BY moment DESC",
                             flake_key(ruling.repo, ruling.test));
  }
  if (ruling.kind != RulingKind::unstable) {
    return runs_naming(db, ruling.repo, from_hex(ruling.signature).value_or(0), -1);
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

Hash identity_named(Database& db, std::string_view repo, Hash name) {
  const auto coarse = hash_of(repo, name);
  if (db.value<int>("SELECT 1 FROM occurrences WHERE identity = ?", coarse)) return coarse;
  for (const auto run : runs_naming(db, repo, name, 1)) {
    for (const auto& [failure, decision] : load_verdict(db, run).value_or(Verdict{}).failures) {
      if (is_named_by(failure, name)) return identity_of(failure, repo);
    }
  }
  return coarse;
}

std::optional<Verdict> load_verdict(Database& db, RunKey run) {
  constexpr std::string_view sql = "SELECT verdict FROM judgements WHERE run = ? AND label != ''";
  auto text = db.value<std::string>(sql, run);
  if (text && text->empty()) text = read_original(db, sql, run);
  return text ? std::optional{unpack<Verdict>(*text)} : std::nullopt;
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
