#pragma once

#include <map>
#include <set>

#include "service/batch/staging.hpp"
#include "views/verdict_json.hpp"

namespace redcause {

/// Sums up how verdicts have changed, and puts each whose label has into the staging's report.
class Comparison {
public:
  /// `db` has the new verdicts' windows.
  Comparison(Database& db, Staging& staging) : m_db{db}, m_staging{staging}, m_verdicts{db} {}

  void add(RunKey run, const std::optional<Verdict>& before, const std::optional<Verdict>& after);
  /// As docs/history.md describes it.
  [[nodiscard]] boost::json::object summary() const;

private:
  struct Tally {
    std::int64_t found = 0, lost = 0, verdicts = 0;
  };

  void count_unshared(const Verdict& in, const Verdict& other, std::int64_t Tally::* counter,
                      std::set<std::string>& patterns);

  Database& m_db;
  Staging& m_staging;
  VerdictWriter m_verdicts;
  std::map<std::pair<Label, Label>, std::int64_t> m_moves;
  std::map<std::string, Tally> m_patterns;
  std::int64_t m_with_other_failures = 0;
};

}  // namespace redcause
