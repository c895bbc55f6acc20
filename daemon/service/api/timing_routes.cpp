#include <algorithm>

#include <fmt/core.h>

#include "base/error.hpp"
#include "scan/timing/duration.hpp"
#include "service/api/dashboard_routes.hpp"
#include "service/api/route_rights.hpp"
#include "store/facts.hpp"
#include "views/explanation.hpp"
#include "views/run_timing.hpp"
#include "views/slow_tests.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

std::string named_or_only_repo(const Request& request, Context& context) {
  const auto known = repositories(context.db);
  if (known.empty()) throw NotFound{"the store has no runs"};
  auto repo = known.size() == 1 && request.text("repo").empty() ? known.front() : request.required_text("repo");
  if (std::ranges::count(known, repo) == 0) throw NotFound{fmt::format("no run of {} is known", printable(repo))};
  return repo;
}

}  // namespace

Response get_timing(const Request& request, Context& context) {
  const auto stored = named_run(context.db, request.text("repo"), request.required_text("id"));
  return {.json = run_timing_json(context.db, stored, static_cast<std::size_t>(request.limit()))};
}

Response get_baseline(const Request& request, Context& context) {
  return {.json = timing_json(
              trunk_timing(context.db, named_or_only_repo(request, context), request.required_text("job")))};
}

Response get_slow(const Request& request, Context& context) {
  const auto level = request.text("level").empty() ? Level::test : enum_named<Level>(request.text("level"));
  if (!level || level == Level::pause) throw InputError{R"(the parameter "level" is step, suite, class or test)"};
  const auto over = request.text("over").empty() ? 0 : parse_typed_duration(request.text("over"));
  if (!over) throw InputError{R"(the parameter "over" is not a time, such as 60 or 5m; the units are ms, s, m and h)"};
  const auto first = std::min<std::int64_t>(request.number("after"), INT32_MAX);
  auto listed = slowest_json(context.db, {.repo = named_or_only_repo(request, context),
                                          .job = request.text("job"),
                                          .level = *level,
                                          .span = std::min<std::int64_t>(request.number("days", 30), 3650) * day,
                                          .least = *over,
                                          .first = first,
                                          .limit = request.limit() + 1});
  const bool has_next = std::ssize(listed) > request.limit();
  if (has_next) listed.pop_back();
  return page("slow", std::move(listed), has_next ? first + request.limit() : 0);
}

Response get_slowed(const Request& request, Context& context) {
  const auto pull = requested_pull(request, context);
  json::array listed;
  for (const auto& [stored, slowdown, floor] : slowed_tests(context.db, pull)) {
    auto object = slowdown_json(slowdown);
    object["run"] = stored->run.id;
    object["job"] = stored->run.job;
    object["floor"] = seconds_of(floor);
    listed.push_back(std::move(object));
  }
  return page("slowed", std::move(listed), 0);
}

}  // namespace redcause
