#include "store/fleet/missing_facts.hpp"

namespace redcause {

void note_stream_gap(Database& db, MissingFacts::Cause cause, Time until) {
  db.run(
      "INSERT INTO missing_facts VALUES ('', ?1, 0, 0, ?2, 0)"
      " ON CONFLICT DO UPDATE SET until = max(until, ?2), accepted = 0",
      cause, until);
}

std::int64_t note_dropped_facts(Database& db, Hash notice, std::string_view repo, std::int64_t facts, Time until) {
  constexpr auto cause = MissingFacts::Cause::dropped;
  const auto counted =
      db.value<std::int64_t>("SELECT facts FROM missing_facts WHERE repo = ? AND cause = ? AND notice = ?", repo, cause,
                             notice)
          .value_or(0);
  if (facts <= counted) return 0;
  db.run("REPLACE INTO missing_facts VALUES (?, ?, ?, ?, ?, 0)", repo, cause, notice, facts, until);
  return facts - counted;
}

std::vector<MissingFacts> load_missing_facts(Database& db) {
  std::vector<MissingFacts> all;
  auto rows =
      db.query("SELECT cause, repo, max(until) FROM missing_facts WHERE NOT accepted GROUP BY 2, 1 ORDER BY 3 DESC");
  for (MissingFacts one; rows.next(one.cause, one.repo, one.until);) all.push_back(one);
  return all;
}

void accept_missing_facts(Database& db) {
  db.run("UPDATE missing_facts SET accepted = 1 WHERE NOT accepted");
}

}  // namespace redcause
