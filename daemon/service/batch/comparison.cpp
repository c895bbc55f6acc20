#include "service/batch/comparison.hpp"

#include <algorithm>

#include "store/judgements.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;
using Outline = Comparison::Outline;

std::optional<Outline> load_outline(Database& db, RunKey run) {
  const auto verdict = load_verdict(db, run);
  if (!verdict) return std::nullopt;
  Outline outline{.label = verdict->decision.label};
  for (const auto& [failure, decision] : verdict->failures)
    outline.failures.emplace(failure.pattern, failure.signature);
  return outline;
}

class Summary {
public:
  void add(const Outline& before, const Outline& after) {
    std::set<std::string> patterns;
    count_unshared(after, before, &Counts::found, patterns);
    count_unshared(before, after, &Counts::lost, patterns);
    m_with_other_failures += patterns.empty() ? 0 : 1;
    if (before.label == after.label) return;
    ++m_moves[{before.label, after.label}];
    for (const auto& pattern : patterns) ++m_patterns[pattern].verdicts;
  }

  [[nodiscard]] json::object to_json() const {
    json::array moves, patterns;
    std::int64_t changed = 0;
    for (const auto& [move, runs] : m_moves) {
      moves.push_back(json::object{{"was", name_of(move.first)}, {"verdict", name_of(move.second)}, {"runs", runs}});
      changed += runs;
    }
    std::vector<std::pair<std::string, Counts>> sorted(m_patterns.begin(), m_patterns.end());
    std::ranges::sort(sorted, {}, [](const auto& entry) {
      return std::tuple{-entry.second.found, -entry.second.lost, std::string_view{entry.first}};
    });
    for (const auto& [id, counts] : sorted) {
      patterns.push_back(json::object{
          {"pattern", or_null(id)}, {"found", counts.found}, {"lost", counts.lost}, {"verdicts", counts.verdicts}});
    }
    return {{"verdicts_changed", changed},
            {"failures_changed", m_with_other_failures},
            {"verdicts", std::move(moves)},
            {"patterns", std::move(patterns)}};
  }

private:
  struct Counts {
    std::int64_t found = 0, lost = 0, verdicts = 0;
  };

  void count_unshared(const Outline& in, const Outline& other, std::int64_t Counts::* counter,
                      std::set<std::string>& patterns) {
    for (const auto& failure : in.failures) {
      if (other.failures.contains(failure)) continue;
      ++(m_patterns[failure.first].*counter);
      patterns.insert(failure.first);
    }
  }

  std::map<std::pair<Label, Label>, std::int64_t> m_moves;
  std::map<std::string, Counts> m_patterns;
  std::int64_t m_with_other_failures = 0;
};

}  // namespace

void Comparison::remember(Database& db, RunKey run) {
  if (!m_before.contains(run)) m_before.emplace(run, load_outline(db, run));
}

Comparison::Result Comparison::compare(Database& db) const {
  Result result;
  Summary summary;
  for (const auto& [run, before] : m_before) {
    const auto after = before ? load_outline(db, run) : std::nullopt;
    if (!before || !after) continue;
    summary.add(*before, *after);
    if (before->label != after->label) result.verdicts.push_back({run, before->label});
  }
  result.summary = summary.to_json();
  return result;
}

}  // namespace redcause
