#include <algorithm>

#include "service/api/routes.hpp"
#include "store/facts.hpp"
#include "views/viable.hpp"
#include "views/window_json.hpp"

namespace redcause {

namespace json = boost::json;

Response get_windows(const Request& request, Context& context) {
  auto windows = load_windows(context.db, request.text("repo"));
  WindowWriter writer{context.db};
  if (const auto owner = request.text("owner"); !owner.empty())
    std::erase_if(windows, [&](const Window& one) { return !is_owned_by(writer.owners_of(one), owner); });
  const auto first = std::min(request.number("after"), std::ssize(windows));
  const auto end = std::min(first + request.limit(), std::ssize(windows));
  json::array listed;
  std::for_each(windows.begin() + first, windows.begin() + end,
                [&](const Window& one) { listed.push_back(writer.json(one)); });
  return page("windows", std::move(listed), end < std::ssize(windows) ? end : 0);
}

Response get_viable(const Request& request, Context& context) {
  const auto known = repositories(context.db);
  const auto repo = known.size() == 1 && request.text("repo").empty() ? known.front() : request.required_text("repo");
  auto required = context.config.repo(repo).required_jobs;
  if (const auto jobs = request.text("jobs"); !jobs.empty()) {
    const auto names = split(jobs, "\n");
    required.assign(names.begin(), names.end());
  }
  const auto tip = trunk_tip(context.db, repo, request.text("branch"));
  const auto viable = viable_commit(context.db, tip, required);
  return {.json = {{"repo", repo},
                   {"branch", tip.branch},
                   {"tip", tip.sha},
                   {"sha", viable ? json::value(viable->sha) : json::value{}},
                   {"time", time_or_null(viable ? viable->time : 0)}}};
}

}  // namespace redcause
