#include "views/opaque.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "store/facts.hpp"
#include "store/judgements.hpp"
#include "store/report_period.hpp"
#include "store/verdict_lists.hpp"
#include "views/failure_json.hpp"
#include "views/window_json.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_jobs_listed = 20;

struct Group {
  std::string repo;
  std::int64_t runs = 0, unknown = 0;
  std::set<std::int64_t> pulls;
  std::set<std::string> jobs;
  Time first = 0, last = 0;
  std::string last_run;
  Failure example;
};

void add_groups(Database& db, const std::string& repo, Time span, std::vector<Group>& to) {
  std::map<Hash, Group> groups;
  for (const auto run : opaque_failures_since(db, repo, end_of_reports(db, repo) - span)) {
    const auto stored = load_run(db, run).value();
    const auto& job = stored.run.job;
    const auto& facts = stored.facts;
    auto verdict = load_verdict(db, run).value();
    for (auto& [failure, decision] : verdict.failures) {
      // No pattern can help a run that has no log.
      if (failure.kind != Kind::opaque || failure.line == 0) continue;
      // A bare exit status is alike everywhere, so only its job says what it is.
      const auto key = failure.nameless ? hash_of(job, failure.signature) : failure.signature;
      auto& group = groups.try_emplace(key, Group{.repo = repo, .first = facts.time}).first->second;
      ++group.runs;
      group.unknown += decision.label == Label::unknown ? 1 : 0;
      if (facts.pr != 0) group.pulls.insert(facts.pr);
      if (group.jobs.size() < max_jobs_listed) group.jobs.insert(job);
      group.last = facts.time;
      group.last_run = facts.id;
      group.example = std::move(failure);
    }
  }
  for (auto& [key, group] : groups) to.push_back(std::move(group));
}

}  // namespace

boost::json::array opaque_json(Database& db, const std::string& repo, Time span, std::size_t limit) {
  std::vector<Group> groups;
  for (const auto& each : repo.empty() ? repositories(db) : std::vector{repo}) add_groups(db, each, span, groups);
  std::ranges::sort(groups, std::greater{}, [](const Group& one) {
    return std::tie(one.runs, one.last, one.repo, one.last_run, one.example.line);
  });
  groups.resize(std::min(groups.size(), limit));

  boost::json::array all;
  for (const auto& group : groups) {
    all.push_back(boost::json::object{{"repo", group.repo},
                                      {"runs", group.runs},
                                      {"unknown", group.unknown},
                                      {"prs", group.pulls.size()},
                                      {"jobs", boost::json::array(group.jobs.begin(), group.jobs.end())},
                                      {"first_seen", time_or_null(group.first)},
                                      {"last_seen", time_or_null(group.last)},
                                      {"last_run", group.last_run},
                                      {"failure", failure_json(group.example)}});
  }
  return all;
}

}  // namespace redcause
