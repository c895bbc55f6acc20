#include "store/outcomes.hpp"

namespace redcause {
namespace {

/// Adds the run's stored outcome to its day's tally, or takes it off.
void tally(Database& db, RunKey run, int change) {
  db.run(
      "INSERT INTO tallies SELECT repo, day, first, label, opaque, overruled, ?2 FROM outcomes WHERE run = ?1"
      " ON CONFLICT DO UPDATE SET runs = runs + ?2",
      run, change);
}

/// Whether the verdict rests on a person's ruling.
bool is_ruled(const Verdict& verdict) {
  const auto is_covered = [](const JudgedFailure& judged) {
    const auto reason = judged.decision.reason;
    return reason == Reason::ruled_flake || reason == Reason::ruled_breakage || reason == Reason::unstable_job;
  };
  return verdict.decision.reason == Reason::overruled ||
         (excuses(verdict.decision.label) && std::ranges::any_of(verdict.failures, is_covered));
}

}  // namespace

void forget_outcome(Database& db, RunKey run) {
  tally(db, run, -1);
  db.run("DELETE FROM outcomes WHERE run = ?", run);
}

void OutcomeWriter::note(const StoredRun& stored, const std::optional<Verdict>& verdict) {
  auto& noted = m_noted[stored.facts.key];
  noted.reset();
  if (!verdict) return;
  const auto says_nothing = [](const JudgedFailure& judged) { return judged.failure.kind == Kind::opaque; };
  noted = {stored.run.repo, stored.facts.time / day, name_of(verdict->decision.label),
           std::ranges::all_of(verdict->failures, says_nothing), is_ruled(*verdict)};
}

void OutcomeWriter::flush(Database& db) {
  for (const auto& [run, outcome] : std::exchange(m_noted, {})) {
    if (!outcome) {
      forget_outcome(db, run);
      continue;
    }
    const auto& [repo, number, label, opaque, overruled] = *outcome;
    const auto same =
        db.value<bool>("SELECT (day, label, opaque, overruled) = (?, ?, ?, ?) FROM outcomes WHERE run = ?", number,
                       label, opaque, overruled, run);
    if (same == true) continue;
    if (same.has_value()) tally(db, run, -1);
    db.run(
        "INSERT INTO outcomes VALUES (?1, ?2, ?3, ?4, ?4, ?5, ?6)"
        " ON CONFLICT DO UPDATE SET day = ?3, label = ?4, opaque = ?5, overruled = ?6",
        run, repo, number, label, opaque, overruled);
    tally(db, run, +1);
  }
}

}  // namespace redcause
