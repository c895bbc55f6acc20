#include "verdict/quarantine.hpp"

#include <algorithm>
#include <set>

namespace redcause {
namespace {

/// The tests that these rulings hold, if they have not expired by `time` or been fixed by `moment`. It stops at `limit`
/// that have flaked.
std::vector<QuarantinedTest> held_by(History& history, std::span<const Ruling* const> rulings, Time time, Moment moment,
                                     std::int64_t limit) {
  std::vector<QuarantinedTest> held;
  std::set<Hash> seen;
  for (const auto* ruling : rulings) {
    if (limit == 0) break;
    if (ruling->expires_at < time) continue;
    const auto flake = history.flakes().flake_of(*ruling);
    if (flake == 0 || seen.contains(flake) || first_fix(history, flake, ruling->time, moment)) continue;
    seen.insert(flake);
    const bool has_flaked = !history.flakes().failures(flake, moment, 0, 1).empty();
    held.push_back({flake, {QuarantineState::inside, ruling}, has_flaked});
    limit -= has_flaked ? 1 : 0;
  }
  return held;
}

bool has_room(History& history, const Ruling& ruling, Moment moment, int cap) {
  moment = std::max(moment, moment_at(ruling.time));
  const auto time = moment / moment_at(1);
  const auto earlier = history.flakes().quarantines_before(ruling);
  const auto unexpired = std::ranges::count_if(earlier, [&](const Ruling* one) { return one->expires_at >= time; });
  return unexpired < cap ||
         std::ranges::count_if(held_by(history, earlier, time, moment, cap), &QuarantinedTest::has_flaked) < cap;
}

}  // namespace

Quarantine quarantine_at(History& history, Hash flake, Moment moment, int cap) {
  const auto time = moment / moment_at(1);
  Quarantine found;
  for (const auto* ruling : history.flakes().rulings_on(flake)) {
    if (ruling->kind == RulingKind::fixed || ruling->expires_at < time) continue;
    if (time <= ruling->time || !first_fix(history, flake, ruling->time, moment))
      return {has_room(history, *ruling, moment, cap) ? QuarantineState::inside : QuarantineState::waiting, ruling};
    found = {QuarantineState::released, ruling};
  }
  return found;
}

std::vector<QuarantinedTest> quarantined_tests(History& history, Time now, int cap) {
  const auto rulings = history.flakes().quarantines_before({.time = end_of_history});
  auto tests = held_by(history, rulings, now, moment_at(end_of_history), std::ssize(rulings));
  std::ranges::stable_partition(tests, &QuarantinedTest::has_flaked);
  for (auto i = static_cast<std::size_t>(cap); i < tests.size(); ++i)
    tests[i].quarantine.state = QuarantineState::waiting;
  return tests;
}

}  // namespace redcause
