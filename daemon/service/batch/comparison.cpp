#include "service/batch/comparison.hpp"

#include <boost/json/serialize.hpp>

#include "views/failure_json.hpp"

namespace redcause {

namespace json = boost::json;

void Comparison::add(RunKey run, const std::optional<Verdict>& before, const std::optional<Verdict>& after) {
  if (!before || !after) return;
  const auto was = before->decision.label;
  const bool moved = was != after->decision.label;
  std::set<std::string> patterns;
  count_unshared(*after, *before, &Tally::found, patterns);
  count_unshared(*before, *after, &Tally::lost, patterns);
  m_with_other_failures += patterns.empty() ? 0 : 1;
  if (!moved) return;

  ++m_moves[{was, after->decision.label}];
  for (const auto& pattern : patterns) ++m_patterns[pattern].verdicts;
  auto verdict = m_verdicts.json(load_run(m_db, run).value(), *after);
  verdict["was"] = name_of(was);
  m_staging.add_to_report(json::serialize(verdict));
}

json::object Comparison::summary() const {
  json::array moves, patterns;
  std::int64_t changed = 0;
  for (const auto& [move, runs] : m_moves) {
    moves.push_back(json::object{{"was", name_of(move.first)}, {"verdict", name_of(move.second)}, {"runs", runs}});
    changed += runs;
  }
  std::vector<std::pair<std::string, Tally>> tallies(m_patterns.begin(), m_patterns.end());
  std::ranges::sort(tallies, {}, [](const auto& entry) {
    return std::tuple{-entry.second.found, -entry.second.lost, std::string_view{entry.first}};
  });
  for (const auto& [id, tally] : tallies) {
    patterns.push_back(json::object{
        {"pattern", or_null(id)}, {"found", tally.found}, {"lost", tally.lost}, {"verdicts", tally.verdicts}});
  }
  return {{"verdicts_changed", changed},
          {"failures_changed", m_with_other_failures},
          {"verdicts", std::move(moves)},
          {"patterns", std::move(patterns)}};
}

void Comparison::count_unshared(const Verdict& in, const Verdict& other, std::int64_t Tally::* counter,
                                std::set<std::string>& patterns) {
  std::set<std::pair<std::string_view, Hash>> known;
  for (const auto& [failure, decision] : other.failures) known.emplace(failure.pattern, failure.signature);
  for (const auto& [failure, decision] : in.failures) {
    if (known.contains({failure.pattern, failure.signature})) continue;
    ++(m_patterns[failure.pattern].*counter);
    patterns.insert(failure.pattern);
  }
}

}  // namespace redcause
