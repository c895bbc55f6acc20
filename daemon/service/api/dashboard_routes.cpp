#include "service/api/dashboard_routes.hpp"

#include <algorithm>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include "base/error.hpp"
#include "base/sorted.hpp"
#include "service/api/route_rights.hpp"
#include "store/announcements.hpp"
#include "store/facts.hpp"
#include "store/judgements.hpp"
#include "store/trunks.hpp"
#include "store/verdict_lists.hpp"
#include "views/dashboard/evidence.hpp"
#include "views/dashboard/failure_history.hpp"
#include "views/dashboard/log_lines.hpp"
#include "views/dashboard/quality.hpp"
#include "views/dashboard/results.hpp"
#include "views/dashboard/trunk_grid.hpp"
#include "views/explanation.hpp"
#include "views/failure_json.hpp"
#include "views/flakes.hpp"
#include "views/pull.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

constexpr std::int64_t max_matches = 10'000;

StoredRun requested_run(const Request& request, Context& context, std::string_view name = "id") {
  return named_run(context.db, request.text("repo"), request.required_text(name));
}

bool is_summary(Context& context, const StoredRun& stored) {
  return only_sums_up(context.db, stored, {.summary_jobs = context.config.repo(stored.run.repo).summary_jobs});
}

std::int64_t days_in(const Request& request, std::int64_t fallback) {
  return std::clamp<std::int64_t>(request.number("days", fallback), 1, 3650);
}

/// A guessed failure's identity also depends on the lines around it, so it is taken from the named `run` if there is
/// one.
Hash requested_identity(const Request& request, Context& context) {
  const auto repo = request.required_text("repo");
  const auto signature = from_hex(request.required_text("signature"));
  if (!signature) throw InputError{R"(the parameter "signature" is not one that a failure has)"};
  if (!request.text("run").empty()) {
    const auto verdict = load_verdict(context.db, requested_run(request, context, "run").facts.key);
    for (const auto& [failure, decision] : verdict.value_or(Verdict{}).failures) {
      if (is_named_by(failure, *signature)) return identity_of(failure, repo);
    }
  }
  return identity_named(context.db, repo, *signature);
}

}  // namespace

Response get_repos(const Request& request, Context& context) {
  auto names = repositories_with_trunks(context.db);
  std::ranges::move(repositories(context.db), std::back_inserter(names));
  sort_without_repeats(names);
  std::erase_if(names, [&](const std::string& name) { return !request.rights.covers(name); });
  json::array repos;
  for (const auto& name : names) {
    const auto branches = trunks_of(context.db, name);
    repos.push_back(json::object{{"repo", name}, {"branches", json::array(branches.begin(), branches.end())}});
  }
  return {.json = {{"repos", std::move(repos)},
                   {"source", name_of(request.sender)},
                   {"restricted", !request.rights.covers_all()}}};
}

Response get_trunk(const Request& request, Context& context) {
  const auto repo = request.required_text("repo");
  return {.json = trunk_json(context.db, {repo, request.text("branch"), request.text("from"), request.text("at"),
                                          std::clamp<std::int64_t>(request.number("limit", 50), 1, 200),
                                          context.config.repo(repo).required_jobs})};
}

Response get_commit(const Request& request, Context& context) {
  const auto repo = request.required_text("repo");
  const auto pr = request.number("pr");
  const auto start = pr != 0 && request.text("sha").empty() ? "" : request.required_text("sha");
  if (const auto sha = start.empty() ? landing_of(context.db, repo, pr) : complete_sha(context.db, repo, start)) {
    const auto [commit, position] = find_commit(context.db, repo, *sha).value();
    json::object object{{"sha", *sha}, {"branch", commit.branch}, {"pr", pr_or_null(commit.pr)}};
    if (start.empty()) object["windows"] = windows_suspecting(context.db, position);
    return {.json = std::move(object)};
  }
  if (start.empty()) throw NotFound{fmt::format("no trunk commit landed PR {}", pr)};
  const auto head = complete_head(context.db, repo, start);
  if (!head) throw NotFound{fmt::format("no trunk commit or PR's head starts with \"{}\"", printable(start))};
  return {.json = {{"sha", head->sha}, {"branch", nullptr}, {"pr", head->pr}}};
}

Response get_evidence(const Request& request, Context& context) {
  const auto stored = requested_run(request, context);
  auto evidence = evidence_json(context.db, stored);
  evidence["summary"] = is_summary(context, stored);
  return {.json = std::move(evidence)};
}

Response get_strip(const Request& request, Context& context) {
  return {.json = strip_json(context.db, requested_run(request, context))};
}

Response get_recent(const Request& request, Context& context) {
  const auto repo = request.required_text("repo");
  const auto text = request.text("text");
  const Revision revision{request.text("first"), request.text("now"), request.text("by")};
  if (!revision.by.empty() && revision.by != "evidence" && revision.by != "ruling")
    throw InputError{R"(the parameter "by" is evidence or ruling)"};
  auto keys = text.empty() ? recent_failures(context.db, repo, request.number("after"), request.limit() + 1, revision)
                           : failures_holding(context.db, repo, text, request.limit());
  const bool has_next = std::ssize(keys) > request.limit();
  if (has_next) keys.pop_back();
  json::array runs;
  for (const auto key : keys) {
    auto run = summary_json(context.db, key, text);
    run["summary"] = is_summary(context, load_run(context.db, key).value());
    runs.push_back(std::move(run));
  }
  return page("runs", std::move(runs), has_next ? keys.back() : 0);
}

Response get_lines(const Request& request, Context& context) {
  const auto stored = requested_run(request, context);
  const auto from = request.number("from", 1);
  if (const auto text = request.text("find"); !text.empty()) {
    const auto most = static_cast<std::size_t>(std::clamp<std::int64_t>(request.number("matches", 1), 1, max_matches));
    const auto found = find_lines(context.db, stored, text, from, most);
    return {.json = {{"line", found.empty() ? json::value{} : json::value(found.front())},
                     {"matches", json::array(found.begin(), found.end())}}};
  }
  return {.json = lines_json(context.db, stored, from, request.limit())};
}

Response get_announced(const Request& request, Context& context) {
  json::array listed;
  for (const auto& [run, data] :
       announcements(context.db, request.required_text("repo"), request.number("pr"), request.limit())) {
    if (is_within_link(request, context.db, load_run(context.db, run).value())) listed.push_back(json::parse(data));
  }
  return {.json = {{"announced", std::move(listed)}}};
}

Response get_failure(const Request& request, Context& context) {
  const auto identity = requested_identity(request, context);
  auto history = failure_history_json(context.db, identity, days_in(request, 90) * day);
  history["flake"] = flake_record_of(context.db, request.text("repo"), identity, context.config.judge.max_quarantined);
  return {.json = std::move(history)};
}

Response get_quality(const Request& request, Context& context) {
  return {.json = quality_json(context.db, request.required_text("repo"), days_in(request, 30))};
}

}  // namespace redcause
