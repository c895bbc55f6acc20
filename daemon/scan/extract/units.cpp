#include "scan/extract/units.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "scan/extract/signature.hpp"

namespace redcause {
namespace {

using Unit = Units::Unit;

bool is_in_stream(const Unit& unit, const Candidate& candidate) {
  return unit.stream.empty() || unit.stream == candidate.failure.stream;
}

bool holds(const Unit& unit, const Candidate& candidate) {
  return candidate.step == unit.step && is_in_stream(unit, candidate) && candidate.first_seen >= unit.first &&
         candidate.first_seen <= unit.last;
}

bool fails_by(const Unit& unit, Kind kind) {
  return std::ranges::count(unit.pattern->kinds, kind) > 0;
}

/// Whether a unit's name includes the tool's, as ":shop:pmdMain" and "maven-pmd-plugin" include pmd.
bool is_named_after(std::string_view name, std::string_view tool) {
  return std::ranges::any_of(split(name, ":-"), [&](std::string_view word) {
    return word.starts_with(tool) && (word.size() == tool.size() || is_upper(word[tool.size()]));
  });
}

bool explains(const Candidate& error, const Unit& unit) {
  const auto& failure = error.failure;
  if (unit.pattern->kinds.empty()) {
    return holds(unit, error) || (failure.kind == Kind::lint && is_named_after(unit.name, tool_of(failure.pattern)));
  }
  return fails_by(unit, failure.kind) && (!unit.output_above || holds(unit, error));
}

Candidate* candidate_of(const Unit& unit, std::vector<Candidate>& candidates) {
  const auto found = std::ranges::find_if(candidates, [&](const Candidate& one) {
    return one.first_seen == unit.line && one.failure.pattern == unit.pattern->id;
  });
  return found == candidates.end() ? nullptr : &*found;
}

void promote(Failure& failure) {
  if (failure.tier == Tier::wrapper) {
    failure.kind = Kind::opaque;
    failure.nameless = true;
    sign(failure);
  }
  failure.tier = Tier::cause;
}

/// One step's units, set against its errors.
struct Account {
  std::set<std::string_view> explained;
  /// The tools whose errors explain no unit. Each may explain one unit that can run any program.
  std::set<std::string_view> spare_tools;

  void add(const Candidate& error, const std::vector<const Unit*>& units) {
    bool spare = true;
    for (const auto* unit : units) {
      if (!explains(error, *unit)) continue;
      explained.insert(unit->name);
      spare = false;
    }
    if (spare) spare_tools.insert(tool_of(error.failure.pattern));
  }

  /// The first mention of each unit that is left over.
  [[nodiscard]] std::vector<const Unit*> unexplained(std::vector<const Unit*> units) const {
    auto seen = explained;
    std::erase_if(units, [&](const Unit* unit) { return !seen.insert(unit->name).second; });
    const auto runs_anything = [](const Unit* unit) { return unit->pattern->kinds.empty(); };
    if (std::ranges::count_if(units, runs_anything) <= std::ssize(spare_tools)) std::erase_if(units, runs_anything);
    return units;
  }
};

}  // namespace

Units::Units(const Findings& findings) {
  std::map<std::string, LineNumber> last_of_streams;
  for (const auto& finding : findings.all()) {
    const auto& reading = finding.reading;
    const auto above = reading.value("unit_above");
    const auto name = above.empty() ? reading.value("unit") : above;
    if (name.empty()) continue;
    auto stream = reading.stream() ? reading.stream()->name() : "";
    const auto after_previous = std::exchange(last_of_streams[stream], reading.line() + 1);
    m_units.push_back({.name = std::string{name},
                       .stream = std::move(stream),
                       .pattern = &reading.pattern(),
                       .step = finding.step,
                       .line = reading.line(),
                       .first = above.empty() ? reading.line() : after_previous,
                       .last = reading.last(),
                       .output_above = !above.empty()});
  }
}

void Units::qualify(std::vector<Candidate>& candidates) const {
  for (auto& candidate : candidates) {
    auto& failure = candidate.failure;
    const auto unit = std::find_if(std::ranges::lower_bound(m_units, candidate.first_seen, {}, &Unit::line),
                                   m_units.end(), [&](const Unit& later) { return is_in_stream(later, candidate); });
    if (unit == m_units.end() || !unit->output_above || !holds(*unit, candidate) || failure.nameless) continue;
    const bool of_a_test = failure.kind == Kind::test || failure.kind == Kind::crash || failure.kind == Kind::timeout;
    // A test's own name starts with a capital, and a package's does not.
    const bool qualified = !failure.subject.empty() && !is_upper(failure.subject.front());
    if (!of_a_test || qualified || tool_of(failure.pattern) != tool_of(unit->pattern->id)) continue;
    failure.subject = printable(failure.subject.empty() ? unit->name : unit->name + '.' + failure.subject, 1000);
    sign(failure);
  }
}

std::string Units::account_for(int step, std::vector<Candidate>& candidates,
                               const std::vector<Candidate>& recovered) const {
  std::vector<const Unit*> units;
  for (const auto& unit : m_units) {
    if (unit.step == step) units.push_back(&unit);
  }
  if (units.empty()) return {};
  const bool has_causes = std::ranges::any_of(
      candidates, [&](const Candidate& one) { return one.step == step && one.failure.tier == Tier::cause; });

  Account account;
  for (const auto& error : candidates) {
    if (error.step != step) continue;
    const auto& failure = error.failure;
    const bool stands_for_a_test =
        !has_causes && failure.tier == Tier::symptom && (failure.kind == Kind::test || failure.kind == Kind::crash);
    if (failure.tier == Tier::cause || stands_for_a_test) account.add(error, units);
  }
  for (const auto* unit : units) {
    // A package whose tests pass when run again has been reported as failed by then.
    if (unit->output_above && std::ranges::any_of(recovered, [&](const auto& test) { return holds(*unit, test); })) {
      account.explained.insert(unit->name);
    }
    auto* own = unit->pattern->tier == Tier::symptom ? candidate_of(*unit, candidates) : nullptr;
    if (own != nullptr && own->failure.nameless && account.explained.contains(unit->name)) {
      own->failure.tier = Tier::wrapper;  // It only counts the findings.
    }
  }

  const auto left = account.unexplained(units);
  if (left.empty()) return {};
  const auto& first = *left.front();
  if (!has_causes) {
    const bool alone = std::ranges::all_of(units, [&](const Unit* unit) { return unit->name == first.name; });
    if (alone && (first.output_above || !fails_by(first, Kind::test))) return {};
    if (!std::ranges::all_of(units, [](const Unit* unit) { return unit->pattern->tier == Tier::symptom; })) {
      return fmt::format("no line names the failure that line {} reports", first.line);
    }
  }
  for (const auto* unit : left) {
    if (auto* own = candidate_of(*unit, candidates)) promote(own->failure);
  }
  return {};
}

}  // namespace redcause
