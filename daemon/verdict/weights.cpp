#include "verdict/weights.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

namespace redcause {
namespace {

struct Start {
  std::string_view noun;
  Causes odds;
};

/// By `Sort`: of 100 failures with no history, how many each cause is taken to explain.
constexpr std::array<Start, 5> starts{{
    {"build or lint error", {85, 13, 1, 1}},
    {"dependency error", {50, 15, 25, 10}},
    {"test failure", {75, 15, 2, 8}},
    {"infrastructure fault", {20, 10, 40, 30}},
    {"unexplained failure", {60, 15, 2, 23}},
}};

/// A job's own history replaces those odds once this many of its new failures are settled.
constexpr int min_habit = 3;
/// The odds above then count for this many failures.
constexpr double start_counts_for = 2;

struct Row {
  Sign sign;
  Causes factors;  ///< Change, trunk, environment, chance.
  std::optional<Reason> reason;
};

constexpr std::array table{
    Row{Sign::stack_has_it, {3, 1, 1, 1}, Reason::inherited},
    Row{Sign::base_passed, {1, 0.01, 1, 1}, Reason::base_passed},
    Row{Sign::base_lacks_the_test, {3, 0.01, 1, 1}, Reason::base_passed},
    Row{Sign::trunk_passes_around_base, {1, 0.1, 1, 1}, Reason::base_passed},
    Row{Sign::touches_failing_code, {30, 1, 1, 1}, Reason::touches_failing_code},
    Row{Sign::fails_again, {1, 1, 1, 0.3}, Reason::repeats},
    Row{Sign::fails_every_attempt, {1, 1, 1, 0.03}, Reason::repeats},
    Row{Sign::fails_elsewhere_too, {1, 1, 1, 0.2}, Reason::repeats},
    Row{Sign::many_new_failures, {30, 1, 1, 1}, {}},
    Row{Sign::others_broke_it, {10, 1, 1, 1}, {}},
    Row{Sign::touches_setup, {10, 1, 1, 1}, {}},
    Row{Sign::only_documents, {0.01, 1, 1, 1}, {}},
    Row{Sign::passed_after_landing, {0.1, 1, 1, 1}, {}},

    Row{Sign::trunk_fails_similarly, {1, 1000, 1, 1}, Reason::broken_at_base},
    Row{Sign::trunk_fails_near_base, {1, 3000, 1, 1}, Reason::others_fail_alike},
    Row{Sign::trunk_fails_at_the_time, {1, 1000, 1, 1}, Reason::broken_at_the_time},
    Row{Sign::trunk_failed_lately, {1, 300, 1, 1}, Reason::broken_at_the_time},
    Row{Sign::one_fails_near_base, {1, 300, 1, 1}, Reason::others_fail_alike},
    Row{Sign::several_fail_near_base, {1, 30'000, 1, 1}, Reason::others_fail_alike},
    Row{Sign::passed_on_other_base, {1, 1000, 1, 1}, Reason::passed_on_other_base},

    Row{Sign::nothing_passes_since, {1, 1, 100, 1}, Reason::environment},
    Row{Sign::outage, {1, 1, 10'000, 1}, Reason::outage},
    Row{Sign::transient_fault, {1, 1, 1, 100}, Reason::infrastructure},

    Row{Sign::only_once, {1, 1, 1, 2}, {}},
    Row{Sign::flaked_once, {1, 1, 1, 50}, Reason::known_flake},
    Row{Sign::known_flake, {1, 1, 1, 5000}, Reason::known_flake},
    Row{Sign::frequent_flake, {1, 1, 1, 50'000}, Reason::known_flake},
    Row{Sign::flaked_at_base, {1, 0.01, 1, 5000}, Reason::flaked_at_base},
    Row{Sign::faded_flake, {1, 1, 1, 20}, Reason::known_flake},
    Row{Sign::flake_of_other_jobs, {1, 1, 1, 50}, Reason::known_flake},
    Row{Sign::flake_with_other_details, {1, 1, 1, 10}, Reason::known_flake},
    Row{Sign::fails_with_known_flakes, {1, 1, 1, 100}, {}},
    Row{Sign::isolated_on_trunk, {1, 1, 1, 1000}, Reason::passed_on_later_commits},
};

static_assert(std::ranges::all_of(table, [](const Row& row) {
  return &row == &table.at(static_cast<std::size_t>(row.sign));
}));

const Row& row_of(Sign sign) {
  return table.at(static_cast<std::size_t>(sign));
}

bool accuses(Sign sign) {
  return sign < Sign::only_documents;
}

constexpr std::array other_causes{&Causes::trunk, &Causes::environment, &Causes::chance};

Causes factors_of(const Clue& clue) {
  const auto& once = row_of(clue.sign).factors;
  const auto repeated = [&](double factor) { return std::pow(factor, clue.times); };
  return {repeated(once.change), repeated(once.trunk), repeated(once.environment), repeated(once.chance)};
}

double blame_at(const Causes& odds) {
  return odds.change / (odds.change + odds.trunk + odds.environment + odds.chance);
}

}  // namespace

std::optional<Reason> reason_of(Sign sign) {
  return row_of(sign).reason;
}

Weighing::Weighing(Sort sort, NewFailureCounts new_failures) {
  const auto& [noun, usual] = starts.at(static_cast<std::size_t>(sort));
  m_odds = usual;
  const auto settled = new_failures.stayed + new_failures.went_away;
  if (settled < min_habit) {
    m_start = {"usual_odds", fmt::format("These are the usual odds for any {}.", noun), usual};
    return;
  }
  // The job's history only moves odds between "change" and "chance"; the other two causes keep theirs.
  const auto both = usual.change + usual.chance;
  const auto share = (new_failures.stayed + start_counts_for * usual.change / both) / (settled + start_counts_for);
  m_odds.change = std::round(both * share);
  m_odds.chance = both - m_odds.change;
  m_odds.change = std::max(m_odds.change, 1.0);
  m_odds.chance = std::max(m_odds.chance, 1.0);
  m_start_lowers_blame_by = usual.change / m_odds.change;
  m_start = {
      "habit",
      fmt::format("Of this job's last {} new {}s, {} went away with no fix.", settled, noun, new_failures.went_away),
      m_odds};
}

void Weighing::add(Clue clue) {
  const auto factors = factors_of(clue);
  m_odds.change *= factors.change;
  for (const auto cause : other_causes) m_odds.*cause *= factors.*cause;
  m_clues.insert(std::ranges::upper_bound(m_clues, clue.sign, {}, &Clue::sign), std::move(clue));
}

const Clue* Weighing::find(Sign sign) const {
  const auto found = std::ranges::find(m_clues, sign, &Clue::sign);
  return found == m_clues.end() ? nullptr : &*found;
}

double Weighing::blame() const {
  // Only proof is certain.
  return std::clamp(std::round(blame_at(m_odds) * 1000) / 1000, 0.001, 0.99);
}

const Clue* Weighing::excuse(double max_risk) const {
  const Clue* best = nullptr;
  double best_odds = 0;
  double supported = 0;
  for (const auto cause : other_causes) {
    const Clue* strongest = nullptr;
    double most = 1;
    for (const auto& clue : m_clues) {
      const auto factor = factors_of(clue).*cause;
      if (!reason_of(clue.sign) || factor <= most) continue;
      strongest = &clue;
      most = factor;
    }
    if (strongest == nullptr) continue;
    supported += m_odds.*cause;
    if (m_odds.*cause <= best_odds) continue;
    best = strongest;
    best_odds = m_odds.*cause;
  }
  return m_odds.change / (m_odds.change + supported) <= max_risk ? best : nullptr;
}

std::vector<const Clue*> Weighing::accusations() const {
  std::vector<const Clue*> found;
  for (const auto& clue : m_clues) {
    if (accuses(clue.sign)) found.push_back(&clue);
  }
  return found;
}

std::string Weighing::best_defence() const {
  std::string best = m_start_lowers_blame_by > 1 ? m_start.text : "";
  double most = std::max(m_start_lowers_blame_by, 1.0);
  for (const auto& clue : m_clues) {
    const auto factors = factors_of(clue);
    const auto strength = std::max({factors.trunk, factors.environment, factors.chance}) / factors.change;
    if (strength <= most) continue;
    best = clue.text;
    most = strength;
  }
  return best;
}

std::vector<std::string> Weighing::runs() const {
  std::vector<std::string> all;
  for (const auto& clue : m_clues) all.insert(all.end(), clue.runs.begin(), clue.runs.end());
  return all;
}

std::vector<Weight> Weighing::weights() const {
  std::vector all{m_start};
  for (const auto& clue : m_clues) all.push_back({std::string{name_of(clue.sign)}, clue.text, factors_of(clue)});
  return all;
}

}  // namespace redcause
