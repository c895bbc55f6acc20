#include "base/error.hpp"
#include "service/api/link_key.hpp"
#include "service/api/route_rights.hpp"
#include "store/facts.hpp"
#include "store/verdict_lists.hpp"
#include "views/comment.hpp"
#include "views/explanation.hpp"
#include "views/flakes.hpp"
#include "views/verdict_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

/// A page's `next` is the key of its last run.
RunOrder cursor_of(Database& db, RunKey after) {
  const auto cursor = after != 0 ? order_of(db, after) : RunOrder{};
  if (!cursor) throw InputError{R"(the parameter "after" is not the "next" of a recent page)"};
  return *cursor;
}

}  // namespace

Response get_verdicts(const Request& request, Context& context) {
  auto& db = context.db;
  const auto limit = request.limit();
  const auto wanted = request.text("repo");
  const auto from = cursor_of(db, request.number("after"));
  std::vector<RunKey> keys;
  for (const auto& repo : wanted.empty() ? repositories(db) : std::vector{wanted}) {
    if (repo < from.repo) continue;
    const auto more = verdicts_after(db, repo == from.repo ? from : RunOrder{repo}, request.number("pr"),
                                     limit + 1 - std::ssize(keys));
    keys.insert(keys.end(), more.begin(), more.end());
  }
  const bool has_next = std::ssize(keys) > limit;
  if (has_next) keys.pop_back();

  VerdictWriter writer{db};
  json::array verdicts;
  for (const auto key : keys) {
    if (request.rights.linked_pr != 0 && !is_within_link(request, db, load_run(db, key).value())) continue;
    verdicts.push_back(writer.json(key));
  }
  return page("verdicts", std::move(verdicts), has_next ? keys.back() : 0);
}

Response get_run(const Request& request, Context& context) {
  const auto run = named_run(context.db, request.text("repo"), request.required_text("id"));
  auto explanation = explanation_json(context.db, run);
  add_flake_records(context.db, run, context.config.judge.max_quarantined, explanation);
  return {.json = std::move(explanation)};
}

Response get_pull(const Request& request, Context& context) {
  return {.json = pull_json(context.db, requested_pull(request, context))};
}

Response get_comment(const Request& request, Context& context) {
  const auto pull = requested_pull(request, context);
  const auto& url = context.config.public_url;
  const auto key = url.empty() ? "" : link_key(context.config, pull.repo, pull.pr);
  return {.text = comment_for(context.db, pull, {url, pull.repo, key}), .type = "text/markdown; charset=utf-8"};
}

}  // namespace redcause
