#include "store/held.hpp"

namespace redcause {

bool any_held(Database& db) {
  return db.value<int>("SELECT 1 FROM held_verdicts").has_value();
}

bool is_mid_switch(Database& db) {
  return any_held(db) || db.value<int>("SELECT 1 FROM unannounced");
}

void hold(Database& db, RunKey run) {
  db.run("INSERT INTO held_occurrences SELECT * FROM occurrences WHERE run = ?", run);
  db.run("INSERT INTO held_trunk_failures SELECT * FROM trunk_failures WHERE run = ?", run);
}

void release(Database& db, RunKey first, RunKey last) {
  for (const auto* sql :
       {"DELETE FROM occurrences WHERE run IN (SELECT run FROM held_verdicts WHERE run BETWEEN ? AND ?)",
        "DELETE FROM trunk_failures WHERE run IN (SELECT run FROM held_verdicts WHERE run BETWEEN ? AND ?)",
        "REPLACE INTO occurrences SELECT * FROM held_occurrences WHERE run BETWEEN ? AND ?",
        "REPLACE INTO trunk_failures SELECT * FROM held_trunk_failures WHERE run BETWEEN ? AND ?",
        ("UPDATE judgements SET (label, verdict) = (SELECT label, verdict FROM held_verdicts h WHERE h.run = "
         "judgements.run)"
         " WHERE run IN (SELECT run FROM held_verdicts WHERE run BETWEEN ? AND ?)"),
        "DELETE FROM held_occurrences WHERE run BETWEEN ? AND ?",
        "DELETE FROM held_trunk_failures WHERE run BETWEEN ? AND ?",
        "DELETE FROM held_verdicts WHERE run BETWEEN ? AND ?"}) {
    db.run(sql, first, last);
  }
}

void release_all(Database& db) {
  db.run(
      "INSERT OR IGNORE INTO unannounced SELECT run FROM held_verdicts h CROSS JOIN judgements j USING (run)"
      " WHERE h.gist != j.gist");
  db.run(
      "UPDATE pulls SET revision = revision + 1"
      " WHERE (repo, pr) IN (SELECT repo, pr FROM held_verdicts CROSS JOIN judgements USING (run))");
  release(db, 0, INT64_MAX);
}

}  // namespace redcause
