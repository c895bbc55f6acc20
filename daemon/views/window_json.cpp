#include "views/window_json.hpp"

#include <algorithm>

#include "store/facts.hpp"
#include "store/failure_records.hpp"
#include "store/judgements.hpp"
#include "store/run_lists.hpp"
#include "verdict/relatedness.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr Position max_commits_listed = 50;
constexpr int jobs_in_brief = 20;

/// Any commit after the last pass may have broken it, and those closest to the failing code come first.
/// With no pass known, only the first failure can be named.
json::array suspects_of(Database& db, const Window& window, const Failure& failure) {
  const auto first = window.last_good != 0 ? window.last_good + 1 : window.first_bad;
  std::multimap<Relatedness, json::object> ranked;
  for (const auto& [commit, position] :
       commits_between(db, std::max(first, window.first_bad - max_commits_listed + 1), window.first_bad)) {
    const auto related = ChangedFiles{commit.files}.relatedness(failure);
    ranked.emplace(related, json::object{{"sha", commit.sha},
                                         {"pr", pr_or_null(commit.pr)},
                                         {"author", or_null(commit.author)},
                                         {"relatedness", name_of(related)}});
  }
  json::array suspects;
  for (auto& [related, suspect] : ranked) suspects.push_back(std::move(suspect));
  return suspects;
}

/// The commit that ended the window by reverting one of its suspects.
std::optional<Commit> revert_of(Database& db, const Window& window) {
  if (window.fixed_by == 0) return std::nullopt;
  for (auto& [commit, position] :
       commits_between(db, std::max(window.last_bad + 1, window.fixed_by - max_commits_listed), window.fixed_by)) {
    const auto reverted = position_of(db, commit.repo, commit.reverts);
    if (reverted > std::max(window.last_good, window.first_bad - whole_chain) && reverted <= window.first_bad)
      return std::move(commit);
  }
  return std::nullopt;
}

/// The only suspect, the one that a ruling names, or the one that was reverted. Empty if there is none.
/// To be the only suspect is not enough: the verdict on that commit's run must blame it.
std::string culprit_of(Database& db, const Window& window, const Failure& failure, const Commit& first,
                       const Commit& revert) {
  if (window.last_good + 1 == window.first_bad &&
      verdict_on(db, window.first_run, window.identity) == Label::introduced)
    return first.sha;
  for (const auto& ruling : load_rulings(db, first.repo)) {
    if (ruling.kind != RulingKind::culprit || !in_force(ruling)) continue;
    const auto position = position_of(db, first.repo, ruling.commit);
    const bool is_suspect =
        position > std::max(window.last_good, window.first_bad - whole_chain) && position <= window.first_bad;
    if (is_suspect && is_named_by(failure, from_hex(ruling.signature).value_or(0))) return ruling.commit;
  }
  return revert.reverts;
}

json::object window_json(Database& db, OwnerFinder& owners, const Window& window, const Failure& failure,
                         int max_jobs) {
  const auto at = [&](Position position) { return commit_at(db, position).value_or(Commit{}); };
  const auto first = at(window.first_bad);
  const auto last = at(window.last_bad);
  const auto fix = at(window.fixed_by);
  const auto revert = revert_of(db, window).value_or(Commit{});
  const auto jobs = jobs_of(db, window, max_jobs);
  return {{"repo", first.repo},
          {"branch", first.branch},
          {"signature", signature_text(failure)},
          {"identity", to_hex(failure.signature)},
          {"kind", name_of(failure.kind)},
          {"subject", or_null(failure.subject)},
          {"message", or_null(failure.message)},
          {"jobs", json::array(jobs.begin(), jobs.end())},
          {"owners", names_json(owners.of(first.repo, failure))},
          {"last_good", or_null(at(window.last_good).sha)},
          {"first_bad", first.sha},
          {"last_bad", last.sha},
          {"fixed_by", or_null(fix.sha)},
          {"commits", window.last_bad - window.first_bad + 1},
          {"untested_before_fix", window.fixed_by != 0 ? window.fixed_by - window.last_bad - 1 : 0},
          {"broken_at", time_or_null(first.time)},
          {"last_bad_at", time_or_null(last.time)},
          {"fixed_at", time_or_null(fix.time)},
          {"suspects", suspects_of(db, window, failure)},
          {"began_as_flake", was_flake(db, window.first_run, window.identity)},
          {"reverted_by", or_null(revert.sha)},
          {"culprit", or_null(culprit_of(db, window, failure, first, revert))},
          {"run", run_id_of(db, window.first_run)}};
}

}  // namespace

json::value time_or_null(Time time) {
  return time != 0 ? json::value(rfc3339(time)) : json::value{};
}

std::optional<Window> window_behind(Database& db, std::string_view repo, const JudgedFailure& judged) {
  const auto position = position_of(db, repo, judged.decision.broken_at);
  if (position <= 0) return std::nullopt;
  return window_at(db, identity_of(judged.failure, repo), judged.decision.broken_in, position, jobs_in_brief);
}

/// One run may open many windows, so its verdict is read once.
const Failure& WindowWriter::failure_of(const Window& window) {
  const auto [failures, added] = m_failures.try_emplace(window.first_run);
  if (const auto stored = added ? load_run(m_db, window.first_run) : std::nullopt) {
    auto verdict = load_verdict(m_db, window.first_run).value_or(Verdict{});
    for (auto& judged : verdict.failures) {
      const auto identity = identity_of(judged.failure, stored->run.repo);
      failures->second.emplace(identity, std::move(judged.failure));
    }
  }
  return failures->second[window.identity];
}

std::vector<std::string> WindowWriter::owners_of(const Window& window) {
  return m_owners.of(commit_at(m_db, window.first_bad).value_or(Commit{}).repo, failure_of(window));
}

json::value WindowWriter::behind(std::string_view repo, const JudgedFailure& judged) {
  const auto window = window_behind(m_db, repo, judged);
  if (!window) return {};
  auto& object = m_brief[{window->identity, window->first_bad}];
  if (object.empty()) object = window_json(m_db, m_owners, *window, failure_of(*window), jobs_in_brief);
  return object;
}

const json::object& WindowWriter::json(const Window& window) {
  auto& object = m_written[{window.identity, window.first_bad}];
  if (object.empty()) object = window_json(m_db, m_owners, window, failure_of(window), max_jobs_in_window);
  return object;
}

}  // namespace redcause
