#include "views/flakes.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include <fmt/core.h>

#include "base/error.hpp"
#include "store/facts.hpp"
#include "store/failure_records.hpp"
#include "store/judgements.hpp"
#include "store/renamed_signatures.hpp"
#include "store/reports.hpp"

namespace redcause {
boost::json::array days_json(Database& db, Hash identity, Time until, Time span) {
  std::map<Time, std::map<std::string, int, std::less<>>> counts;
  for (const auto& seen : occurrences_between(db, identity, until - span, until))
    ++counts[seen.time / day][std::string{result_named(seen.label)}];
  boost::json::array days;
  for (const auto& [number, by_result] : counts) {
    boost::json::object object{{"day", rfc3339(number * day)}};
    for (const auto& [result, count] : by_result) object[result] = count;
    days.push_back(std::move(object));
  }
  return days;
}

FlakePage flakes_json(Database& db, const FlakeQuery& query) {
  struct Ranked {
    FlakeTotals totals;
    FlakeRecords* records;
  };
  std::deque<FlakeRecords> records;
  std::vector<Ranked> ranked;
  for (const auto& repo : query.repo.empty() ? repositories(db) : std::vector{query.repo}) {
    auto& own = records.emplace_back(db, repo, query.cap, query.span);
    for (const auto& totals : own.totals()) ranked.push_back({totals, &own});
  }
  std::ranges::stable_sort(ranked, std::greater{}, [&](const Ranked& one) {
    return std::tuple{query.by_time ? one.totals.seconds : 0, one.totals.runs, one.totals.seconds,
                      one.totals.recovered};
  });

  FlakePage found;
  for (auto rank = query.after; rank < std::ssize(ranked); ++rank) {
    const auto& [totals, own] = ranked[static_cast<std::size_t>(rank)];
    if (!query.owner.empty() && !is_owned_by(own->owners(totals.flake), query.owner)) continue;
    if (!query.states.empty() && std::ranges::count(query.states, own->state(totals.flake)) == 0) continue;
    if (std::ssize(found.flakes) == query.limit) {
      found.next = rank;
      break;
    }
    found.flakes.push_back(own->json(totals.flake));
  }
  return found;
}

boost::json::object quarantine_json(Database& db, const FlakeQuery& query) {
  boost::json::array inside, waiting, excused;
  for (const auto& repo : query.repo.empty() ? repositories_with_rulings(db) : std::vector{query.repo}) {
    FlakeRecords records{db, repo, query.cap, query.span};
    const auto add = [&](boost::json::array& list, Hash flake) {
      if (!query.owner.empty() && !is_owned_by(records.owners(flake), query.owner)) return;
      if (auto record = records.json(flake); !record.is_null()) list.push_back(std::move(record));
    };
    for (const auto& test : records.quarantined())
      add(test.quarantine.state == QuarantineState::inside ? inside : waiting, test.flake);
    for (const auto flake : records.released_but_excused()) add(excused, flake);
  }
  return {{"quarantine", std::move(inside)},
          {"waiting", std::move(waiting)},
          {"excused", std::move(excused)},
          {"cap", query.cap}};
}

void add_flake_records(Database& db, const StoredRun& run, int cap, boost::json::object& explanation) {
  // Each record reads its whole history, and a run may have thousands of failures.
  constexpr int max_records = 50;
  const auto verdict = load_verdict(db, run.facts.key);
  if (!verdict) return;
  FlakeRecords records{db, run.run.repo, cap};
  int added = 0;
  for (std::size_t i = 0; i < verdict->failures.size(); ++i) {
    auto& record = explanation["failures"].at(i).as_object()["flake"];
    if (added < max_records) record = records.json(verdict->failures[i].failure);
    added += record.is_null() ? 0 : 1;
  }
}

boost::json::value flake_record_of(Database& db, const std::string& repo, Hash identity, int cap) {
  const auto latest = latest_occurrences(db, identity, INT64_MAX, 1);
  const auto failure = latest.empty() ? std::nullopt : load_failure(db, latest.front().run, identity);
  if (!failure) return nullptr;
  return FlakeRecords{db, repo, cap}.json(*failure);
}

void refuse_unknown_test(Database& db, const std::string& repo, const std::string& test) {
  if (latest_flake_failure(db, repo, flake_key(repo, test))) return;
  const auto parts = name_parts(test);
  auto alike = flaky_tests_like(db, repo, parts.empty() ? test : parts.back());
  for (auto& name : alike) name = fmt::format("\"{}\"", name);
  throw NotFound{fmt::format("{} has no flaky test named \"{}\". {}", printable(repo), printable(test),
                             alike.empty() ? "Give its whole name, as `redcause flaky` lists it"
                                           : "Did you mean " + join(alike, " or ") + '?')};
}

void refuse_needless_quarantine(Database& db, const Ruling& ruling, int cap) {
  auto rulings = rulings_in_force(db, ruling.repo);
  std::erase_if(rulings, [&](const Ruling& other) { return other.id == ruling.id; });
  rulings.push_back(ruling);
  ListCache lists;
  StoredHistory history{db, lists, ruling.repo, 0, rulings};
  const auto flake = flake_key(ruling.repo, ruling.test);
  if (first_fix(history, flake, ruling.time, moment_at(end_of_history))) {
    throw InputError{fmt::format("\"{}\" is fixed and has not failed since, so it needs no quarantine", ruling.test)};
  }
  const auto tests = quarantined_tests(history, now(), cap);
  // A ruling that sorts before another would take that one's place.
  if (std::ranges::any_of(tests, [&](const QuarantinedTest& test) {
        return test.quarantine.state == QuarantineState::waiting && (test.flake == flake || test.has_flaked);
      })) {
    throw InputError{fmt::format(
        "the quarantine of {} is full, with max_quarantined = {}: fix or release a test before adding \"{}\"",
        ruling.repo, cap, ruling.test)};
  }
}

}  // namespace redcause
