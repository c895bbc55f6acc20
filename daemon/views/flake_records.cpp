#include "views/flake_records.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "store/facts.hpp"
#include "store/judgements.hpp"
#include "store/renamed_signatures.hpp"
#include "store/report_period.hpp"
#include "views/failure_json.hpp"
#include "views/rerun.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// A difference of one or two failures is chance.
std::string_view trend_of(std::int64_t earlier, std::int64_t later) {
  if (later >= (2 * earlier) + 3) return "rising";
  return earlier >= (2 * later) + 3 ? "falling" : "steady";
}

json::value quarantine_json(const Quarantine* quarantine) {
  if (quarantine == nullptr) return nullptr;
  const auto& ruling = *quarantine->ruling;
  return json::object{{"ruling", ruling.id},
                      {"by", ruling.by},
                      {"why", ruling.why},
                      {"url", or_null(ruling.url)},
                      {"time", rfc3339(ruling.time)},
                      {"expires_at", rfc3339(ruling.expires_at)},
                      {"waiting", quarantine->state == QuarantineState::waiting}};
}

json::value excuse_json(const Ruling* ruling) {
  if (ruling == nullptr) return nullptr;
  return json::object{{"ruling", ruling->id}, {"expires_at", rfc3339(ruling->expires_at)}};
}

json::value fix_json(const FlakeFix& fix) {
  if (!fix) return nullptr;
  return json::object{{"time", rfc3339(fix.time)},
                      {"by", or_null(fix.ruling != nullptr ? fix.ruling->by : "")},
                      {"why", or_null(fix.ruling != nullptr ? fix.ruling->why : "")}};
}

/// When the flake began. A flaky commit can pass many times, so `last_good` lies as many passes before the first
/// failure as it takes to call the flake fixed.
json::object since_json(Database& db, const FlakeFailure& first, std::int64_t passes_needed) {
  const auto sha_at = [&](Position position) { return or_null(commit_at(db, position).value_or(Commit{}).sha); };
  const auto good =
      first.position > 0 ? position_passes_before(db, first.family, first.time, passes_needed * first.shards) : 0;
  return {{"time", rfc3339(first.time)},
          {"first_bad", sha_at(first.position)},
          {"last_good", sha_at(is_after(first.position, good) ? good : 0)}};
}

}  // namespace

FlakeRecords::FlakeRecords(Database& db, std::string repo, int cap, Time span)
    : m_db{db},
      m_repo{std::move(repo)},
      m_end{end_of_reports(db, m_repo)},
      m_span{span},
      m_rulings{rulings_in_force(db, m_repo)},
      m_history{db, m_lists, m_repo, 0, m_rulings},
      m_owners{db},
      m_quarantined{quarantined_tests(m_history, now(), cap)} {}

std::vector<FlakeTotals> FlakeRecords::totals() const {
  return flake_totals(m_db, m_repo, m_end - m_span);
}

const Quarantine* FlakeRecords::quarantine_of(Hash flake) const {
  const auto found = std::ranges::find(m_quarantined, flake, &QuarantinedTest::flake);
  return found == m_quarantined.end() ? nullptr : &found->quarantine;
}

const Ruling* FlakeRecords::excuse_of(Hash flake) {
  const Ruling* longest = nullptr;
  for (const auto* ruling : m_history.flakes().rulings_on(flake)) {
    if (ruling->kind != RulingKind::flake || ruling->expires_at < (longest != nullptr ? longest->expires_at : now()))
      continue;
    if (!is_ended_by_mark(m_history, *ruling, flake, end_of_history)) longest = ruling;
  }
  return longest;
}

std::vector<Hash> FlakeRecords::released_but_excused() {
  std::vector<Hash> found;
  for (const auto& ruling : m_rulings) {
    const auto flake = ruling.kind == RulingKind::flake ? m_history.flakes().flake_of(ruling) : 0;
    if (flake != 0 && quarantine_of(flake) == nullptr && excuse_of(flake) == &ruling) found.push_back(flake);
  }
  return found;
}

bool FlakeRecords::has_ended(const Ruling& ruling) {
  if (ruling.kind != RulingKind::flake && ruling.kind != RulingKind::quarantine) return false;
  const auto flake = m_history.flakes().flake_of(ruling);
  if (flake == 0) return false;
  return ruling.kind == RulingKind::flake
             ? is_ended_by_mark(m_history, ruling, flake, end_of_history)
             : static_cast<bool>(first_fix(m_history, flake, ruling.time, moment_at(end_of_history)));
}

Hash FlakeRecords::flake_of(const Ruling& ruling) {
  return m_history.flakes().flake_of(ruling);
}

std::vector<FlakeFailure> FlakeRecords::failures(Hash flake) {
  return m_history.flakes().failures(flake, 0, moment_at(latest_plausible_time()), INT32_MAX);
}

FlakeSpell FlakeRecords::spell(Hash flake, std::span<const FlakeFailure> failures) {
  return latest_spell(m_history, flake, failures);
}

FlakeState FlakeRecords::state(Hash flake) {
  return state(flake, spell(flake, failures(flake)));
}

FlakeState FlakeRecords::state(Hash flake, const FlakeSpell& spell) const {
  const auto* quarantine = quarantine_of(flake);
  if (quarantine != nullptr && quarantine->state == QuarantineState::inside) return FlakeState::quarantined;
  if (spell.fix) return FlakeState::fixed;
  return spell.is_return ? FlakeState::back : FlakeState::flaky;
}

std::vector<std::string> FlakeRecords::owners(Hash flake) {
  auto latest = latest_flake_failure(m_db, m_repo, flake).value_or(LatestFlakeFailure{});
  return m_owners.of(m_repo, {.subject = std::move(latest.subject), .file = std::move(latest.file)});
}

/// The trend compares two halves of the span, or of the job's history if that is shorter.
Time FlakeRecords::middle_of_span(std::span<const FlakeFailure> failures) {
  auto start = m_end - m_span;
  if (!failures.empty()) {
    const auto& first = failures.front();
    const auto [known, added] = m_first_passes.try_emplace(first.family, end_of_history);
    if (added) {
      for (const auto& pass : m_history.flakes().passes(first.family, 0, end_of_history, 0, 1))
        known->second = pass.started;
    }
    start = std::max(start, std::min(known->second, first.time));
  }
  return start + ((m_end - start) / 2);
}

void FlakeRecords::add_cost(json::object& record, Hash flake, Time middle) {
  struct Counts {
    std::int64_t runs = 0, recovered = 0;
  };
  Counts total;
  std::map<Time, Counts> by_day;
  std::set<std::int64_t> pulls;
  Time seconds = 0;
  std::int64_t in_later_half = 0;
  const auto costs = costly_failures(m_db, flake, m_end - m_span);
  for (const auto& one : costs) {
    for (auto* counts : {&total, &by_day[one.time / day]})
      ++(one.cost == FlakeCost::run ? counts->runs : counts->recovered);
    if (one.pr != 0) pulls.insert(one.pr);
    seconds += one.seconds;
    in_later_half += one.time > middle ? 1 : 0;
  }
  record["runs"] = total.runs;
  record["minutes"] = seconds / minute;
  record["prs"] = pulls.size();
  record["recovered"] = total.recovered;
  record["trend"] = trend_of(std::ssize(costs) - in_later_half, in_later_half);
  auto& days = record["days"].emplace_array();
  for (const auto& [number, counts] : by_day) {
    auto& one = days.emplace_back(json::object{{"day", rfc3339(number * day)}}).as_object();
    if (counts.runs > 0) one["flaky"] = counts.runs;
    if (counts.recovered > 0) one["recovered"] = counts.recovered;
  }
}

void FlakeRecords::add_spell(json::object& record, Hash flake, std::span<const FlakeFailure> all) {
  const auto latest = spell(flake, all);
  const auto standing = state(flake, latest);
  record["state"] = name_of(standing);
  if (standing == FlakeState::fixed) record["trend"] = "falling";
  record["fixed"] = fix_json(standing == FlakeState::fixed ? latest.fix : FlakeFix{});
  record["since"] = record["passes"] = record["passes_needed"] = nullptr;
  if (latest.first == nullptr) return;
  const auto& last = all.back();
  record["since"] = since_json(m_db, *latest.first, last.passes_needed);
  record["passes"] =
      m_history.flakes().passes_since(last.family, last.time + 1, last.passes_needed * last.shards) / last.shards;
  record["passes_needed"] = last.passes_needed;
}

json::value FlakeRecords::json(Hash flake) {
  const auto latest = latest_flake_failure(m_db, m_repo, flake);
  const auto* quarantine = quarantine_of(flake);
  if (!latest && quarantine == nullptr) return nullptr;
  // An imported ruling may name a test that has never failed.
  const auto failure = latest ? load_failure(m_db, latest->run, latest->identity).value_or(Failure{})
                              : Failure{.kind = Kind::test, .subject = quarantine->ruling->test};
  json::object record{{"repo", m_repo},
                      {"key", to_hex(flake)},
                      {"test", or_null(is_of_a_test(failure) ? failure.subject : "")},
                      {"signature", or_null(latest ? to_hex(failure.signature) : "")},
                      {"kind", name_of(failure.kind)},
                      {"pattern", or_null(failure.pattern)},
                      {"subject", or_null(failure.subject)},
                      {"message", or_null(failure.message)},
                      {"file", or_null(failure.file)},
                      {"rerun", or_null(rerun_command({&failure, 1}))},
                      {"first_seen", time_or_null(first_flake_failure(m_db, flake))},
                      {"last_seen", time_or_null(latest ? latest->time : 0)},
                      {"last_run", or_null(latest ? latest->run_id : "")}};
  record["owners"] = names_json(m_owners.of(m_repo, failure));
  record["quarantine"] = quarantine_json(quarantine);
  record["excused"] = excuse_json(excuse_of(flake));
  const auto all = failures(flake);
  add_cost(record, flake, middle_of_span(all));
  add_spell(record, flake, all);
  return record;
}

json::value FlakeRecords::json(const Failure& failure) {
  const auto flake = flake_key(m_repo, failure);
  const bool has_flaked = !costly_failures(m_db, flake, 0).empty();
  return has_flaked || quarantine_of(flake) != nullptr ? json(flake) : nullptr;
}

}  // namespace redcause
