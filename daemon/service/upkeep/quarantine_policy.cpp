#include "service/upkeep/quarantine_policy.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "store/facts.hpp"
#include "store/report_period.hpp"
#include "views/flake_records.hpp"

namespace redcause {
namespace {

constexpr Time days_counted = 14;
constexpr Time days_in_quarantine = 30;

/// When each test was last put in quarantine or taken out by a ruling.
struct LastRulings {
  std::map<std::string, Time, std::less<>> made, withdrawn;

  explicit LastRulings(const std::vector<Ruling>& rulings) {
    for (const auto& ruling : rulings) {
      if (ruling.kind != RulingKind::quarantine || ruling.source != Trust::operator_) continue;
      auto& last = (ruling.withdrawn ? withdrawn : made)[ruling.test];
      last = std::max(last, ruling.time);
    }
  }
};

void add_rulings(Database& db, const std::string& repo, int least_flakes, int cap, std::vector<Ruling>& to) {
  FlakeRecords records{db, repo, cap, days_counted * day};
  auto room = cap - std::ranges::count_if(records.quarantined(), &QuarantinedTest::has_flaked);
  if (room <= 0) return;
  const auto since = end_of_reports(db, repo) - (days_counted * day);
  LastRulings last{load_rulings(db, repo)};
  auto ranked = records.totals();
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const FlakeTotals& one) { return std::pair{one.runs, one.seconds}; });
  for (const auto& totals : ranked) {
    // A test that always passes on a rerun inside its run blocks nobody.
    if (room == 0 || totals.runs == 0) break;
    if (records.quarantine_of(totals.flake) != nullptr) continue;
    const auto failures = records.failures(totals.flake);
    if (std::ssize(failures) < least_flakes || failures.back().test == 0) continue;
    const auto spell = records.spell(totals.flake, failures);
    if (spell.fix) continue;
    std::set<Hash> commits;
    for (const auto& one : failures) {
      if (one.evidence == FlakeEvidence::came_and_went && one.time >= std::max(since, spell.first->time))
        commits.insert(one.commit);
    }
    if (std::ssize(commits) < least_flakes) continue;
    const auto test = latest_flake_failure(db, repo, totals.flake).value().subject;
    // A person who released it is not overruled until it has been fixed and has come back.
    if (last.withdrawn[test] >= spell.first->time || last.made[test] >= failures.back().time) continue;
    const auto time = std::max({now(), last.made[test] + 1, last.withdrawn[test] + 1});
    to.push_back(
        {.repo = repo,
         .id = "policy-" + to_hex(totals.flake).substr(0, 8),
         .kind = RulingKind::quarantine,
         .test = test,
         .by = "policy",
         .why = fmt::format("it came and went on {} in {} days", counted(std::ssize(commits), "commit"), days_counted),
         .time = time,
         .expires_at = time + (days_in_quarantine * day)});
    --room;
  }
}

}  // namespace

std::vector<Ruling> rulings_due_by_policy(Database& db, const Config& config) {
  std::vector<Ruling> due;
  // A host sees only its own runs. Its hub decides.
  if (config.fleet.role == FleetRole::host) return due;
  if (std::ranges::all_of(config.repos, [](const RepoConfig& repo) { return repo.quarantine_after == 0; })) return due;
  for (const auto& repo : repositories(db)) {
    if (const auto least = config.repo(repo).quarantine_after)
      add_rulings(db, repo, least, config.judge.max_quarantined, due);
  }
  return due;
}

}  // namespace redcause
