#pragma once

#include <string>
#include <vector>

#include <boost/describe/class.hpp>

namespace redcause {

/// Puts the jobs that match into one family, in place of the guess from their names.
struct FamilyRule {
  std::string repo;  ///< Empty for all.
  std::vector<std::string> jobs;
  std::string name;  ///< If empty, each job is a family of its own.
};
BOOST_DESCRIBE_STRUCT(FamilyRule, (), (repo, jobs, name))

/// All that verdicts depend on besides the facts. docs/configuration.md describes each.
struct JudgeSettings {
  int reach_commits = 60;
  int flake_days = 365;
  double flake_risk = 0.02;
  int max_quarantined = 20;
  std::vector<FamilyRule> families;
};
BOOST_DESCRIBE_STRUCT(JudgeSettings, (), (reach_commits, flake_days, flake_risk, max_quarantined, families))

}  // namespace redcause
