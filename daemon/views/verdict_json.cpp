#include "views/verdict_json.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/shell.hpp"
#include "store/facts.hpp"
#include "store/heads.hpp"
#include "store/judgements.hpp"
#include "views/failure_json.hpp"
#include "views/rerun.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

void add_decision(json::object& to, const Decision& decision) {
  to["verdict"] = name_of(decision.label);
  to["reason"] = name_of(decision.reason);
  to["explanation"] = decision.explanation;
  to["action"] = name_of(decision.action);
  to["provisional"] = decision.provisional;
  to["proven"] = decision.proven;
  to["blame"] = decision.blame;
  to["to_prove"] = or_null(decision.to_prove);
  to["evidence"] = json::array(decision.evidence.begin(), decision.evidence.end());
}

std::string git_operand(std::string_view text) {
  return (text.starts_with('-') ? "-- " : "") + shell_word(text);
}

}  // namespace

json::object run_json(const StoredRun& stored) {
  const auto& run = stored.run;
  json::object object(32);
  object["repo"] = run.repo;
  object["run"] = run.id;
  object["job"] = run.job;
  object["commit"] = run.commit;
  object["pr"] = pr_or_null(stored.facts.pr);
  object["base"] = or_null(run.base);
  object["branch"] = or_null(run.branch);
  object["attempt"] = run.attempt;
  object["time"] = time_or_null(stored.facts.time);
  object["conclusion"] = or_null(run.conclusion ? name_of(*run.conclusion) : "");
  object["lost"] = run.lost;
  object["url"] = or_null(run.url);
  object["source"] = name_of(run.source);
  return object;
}

json::object VerdictWriter::json(const StoredRun& stored, const Verdict& verdict) {
  auto object = run_json(stored);
  const auto& overall = verdict.decision;
  const auto [newest, added] = m_newest_heads.try_emplace({stored.run.repo, stored.facts.pr});
  if (added && stored.facts.pr != 0) newest->second = newest_head(m_db, stored.run.repo, stored.facts.pr);
  object["superseded"] = is_superseded(m_db, stored, newest->second);
  add_decision(object, overall);
  object["masked"] = verdict.masked;
  object["not_run"] = or_null(verdict.not_run);
  if (overall.action == Action::rebase) {
    const auto commands = rebase_commands(m_db, stored, overall.rebase_onto);
    object["rebase_onto"] = or_null(overall.rebase_onto);
    object["commands"] = json::array(commands.begin(), commands.end());
  }
  object["rerun"] = or_null(rerun_command(verdict));
  auto& failures = object["failures"].emplace_array();
  for (const auto& judged : verdict.failures) {
    auto one = failure_json(judged.failure);
    add_decision(one, judged.decision);
    one["window"] = m_windows.behind(stored.run.repo, judged);
    failures.push_back(std::move(one));
  }
  return object;
}

json::object VerdictWriter::json(RunKey key) {
  const auto stored = load_run(m_db, key);
  const auto verdict = load_verdict(m_db, key);
  if (!stored || !verdict) throw NotFound{"the run has no verdict"};
  return json(*stored, *verdict);
}

std::vector<std::string> rebase_commands(Database& db, const StoredRun& stored, const std::string& onto) {
  const auto& run = stored.run;
  std::string branch;
  if (const auto change = find_change(db, run.repo, stored.facts.pr, run.commit)) branch = change->branch;
  if (const auto commit = find_commit(db, run.repo, onto.empty() ? run.base : onto)) {
    if (branch.empty() || !onto.empty()) branch = commit->commit.branch;
  }
  return {"git fetch origin " + git_operand(branch.empty() ? "HEAD" : branch),
          "git rebase " + git_operand(onto.empty() ? "FETCH_HEAD" : onto), "git push --force-with-lease"};
}

}  // namespace redcause
