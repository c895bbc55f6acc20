#include "verdict/flake_fix.hpp"

#include <algorithm>
#include <set>

namespace redcause {
namespace {

constexpr int failures_in_rate = 12;
/// A flake counts as fixed after this many times its usual number of passes between failures. An unfixed flake stays
/// quiet that long less than once in a hundred times.
constexpr std::int64_t gaps_to_fix = 8;
constexpr std::int64_t min_passes = 50;
constexpr std::int64_t max_passes = 2000;
/// Few failures give only a rough rate, so this many passes, divided by their number, are needed too.
constexpr std::int64_t passes_without_rate = 300;
/// If the job was not running the test when it had passed often enough, it has to pass as often again.
constexpr std::int64_t max_rounds_of_passes = 4;

bool ran_the_test(History& history, const RunFacts& pass, const FlakeFailure& failure) {
  const auto listed = [&](Hash list, Hash entry) {
    return list != 0 && std::ranges::binary_search(*history.list(list), entry);
  };
  return failure.test == 0 || listed(pass.passed, failure.test) ||
         (!listed(pass.skipped, failure.test) && !listed(pass.listing, failure.tool));
}

FlakeFix earlier_of(const FlakeFix& one, const FlakeFix& other) {
  return one && (!other || one.time <= other.time) ? one : other;
}

FlakeFix first_mark(std::span<const Ruling* const> rulings, Time from, Time to) {
  for (const auto* ruling : rulings) {
    if (ruling->kind == RulingKind::fixed && ruling->time >= from && ruling->time <= to) return {ruling->time, ruling};
  }
  return {};
}

}  // namespace

void measure_against_earlier(History& history, Time earliest, FlakeFailure& failure) {
  const auto earlier =
      history.flakes().failures(failure.flake, failure.moment - 1, moment_at(earliest), failures_in_rate);
  // Count commits, not runs: one incident that fails many jobs of a commit says nothing of the flake's rate.
  std::set<Hash> commits{failure.commit};
  for (const auto& one : earlier) commits.insert(one.commit);
  const auto gaps = std::ssize(commits) - 1;
  failure.passes_needed = std::max(min_passes, passes_without_rate / (gaps + 1));
  if (gaps > 0) {
    const auto most = max_passes * gaps * failure.shards / gaps_to_fix;
    const auto passes = history.count_passes(failure.family, earlier.back().time, failure.time, most);
    failure.passes_needed = std::max(failure.passes_needed, gaps_to_fix * passes / (gaps * failure.shards));
  }
  if (!earlier.empty()) failure.fixed_before = fixed_by_passes(history, earlier.front(), failure.time - 1);
}

Time fixed_by_passes(History& history, const FlakeFailure& last, Time until) {
  for (std::int64_t round = 1; round <= max_rounds_of_passes; ++round) {
    // A test runs in one shard only, so the next few runs are looked at too.
    const auto passes = history.flakes().passes(last.family, last.time + 1, until,
                                                (round * last.passes_needed * last.shards) - 1, (2 * last.shards) - 1);
    if (passes.empty()) break;
    for (const auto& pass : passes) {
      if (ran_the_test(history, pass, last)) return pass.started;
    }
  }
  return 0;
}

FlakeFix first_fix(History& history, Hash flake, Time since, Moment until) {
  auto& flakes = history.flakes();
  const auto until_time = until / moment_at(1);
  FlakeFix by_passes{flakes.first_fix_before_failure(flake, moment_at(since + 1), until)};
  if (!by_passes) {
    for (const auto& last : flakes.failures(flake, until, 0, 1))
      by_passes = {fixed_by_passes(history, last, until_time)};
  }
  return earlier_of(first_mark(flakes.rulings_on(flake), since, until_time), by_passes);
}

Time last_marked_fixed(History& history, Hash flake, Time until) {
  Time last = 0;
  for (const auto* ruling : history.flakes().rulings_on(flake)) {
    if (ruling->kind == RulingKind::fixed && ruling->time <= until) last = ruling->time;
  }
  return last;
}

bool is_ended_by_mark(History& history, const Ruling& ruling, Hash flake, Time until) {
  return static_cast<bool>(first_mark(history.flakes().rulings_on(flake), ruling.time, until));
}

FlakeSpell latest_spell(History& history, Hash flake, std::span<const FlakeFailure> failures) {
  const auto rulings = history.flakes().rulings_on(flake);
  const auto came_and_went = [](const FlakeFailure& one) { return one.evidence == FlakeEvidence::came_and_went; };
  // After a fix, a failure that may be some change's own bug is no return.
  const bool needs_proof = std::ranges::any_of(failures, came_and_went);
  FlakeSpell spell;
  Time newest_code = 0;
  for (const auto& failure : failures) {
    if (spell.first != nullptr && !spell.fix)
      spell.fix = earlier_of(first_mark(rulings, newest_code + 1, failure.time), {failure.fixed_before});
    if (needs_proof && !came_and_went(failure)) continue;
    // A PR on a base from before the mark may lack the fix.
    if (spell.fix.ruling != nullptr && failure.code_time < spell.fix.time) continue;
    if (spell.first == nullptr || spell.fix) spell = {.first = &failure, .is_return = spell.first != nullptr};
    newest_code = std::max(newest_code, failure.code_time);
  }
  if (!spell.fix) {
    spell.fix = earlier_of(first_mark(rulings, newest_code + 1, end_of_history),
                           {failures.empty() ? 0 : fixed_by_passes(history, failures.back(), end_of_history)});
  }
  return spell;
}

}  // namespace redcause
