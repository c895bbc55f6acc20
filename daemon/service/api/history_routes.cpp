#include <semaphore>

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/error.hpp"
#include "service/api/routes.hpp"
#include "service/batch/reclassify.hpp"
#include "service/batch/search.hpp"
#include "views/opaque.hpp"

namespace redcause {
namespace {

constexpr std::chrono::seconds step_time{1};

/// Patterns sent in the request's body. The daemon never reads a file that a caller names.
struct SentPatterns {
  std::vector<PatternSource> patterns;
  bool builtin = true;
};
BOOST_DESCRIBE_STRUCT(SentPatterns, (), (patterns, builtin))

/// A date alone stands for its start in UTC, plus `into_day`.
Time time_in(const Request& request, std::string_view name, Time into_day) {
  const auto text = request.text(name);
  if (text.empty()) return 0;
  if (const auto date = parse_time(text + "T00:00:00Z")) return *date + into_day;
  if (const auto time = parse_time(text)) return *time;
  throw InputError{fmt::format(R"("{}" is "{}"; expected a date such as 2026-03-02, or an RFC 3339 time)", name,
                               printable(text, 80))};
}

RunWalk walk_for(const Request& request, const Context& context) {
  RunFilter filter{request.text("repo"), request.text("job"), time_in(request, "since", 0),
                   time_in(request, "until", day)};
  if (!filter.repo.empty() && !has_runs(context.db, filter.repo)) {
    throw NotFound{fmt::format("the store has no run of \"{}\"", printable(filter.repo, 200))};
  }
  return {std::move(filter), thread_count(request.number("jobs")), context.follower != nullptr};
}

SentPatterns patterns_in(const Request& request) try {
  return unpack<SentPatterns>(request.body);
} catch (const std::exception&) {
  throw InputError{R"(expected no body, or {"patterns": [{"name": ..., "text": ...}], "builtin": true})"};
}

/// A daemon reads its pattern files again, and unless this is a dry run its live logs then use them too.
std::shared_ptr<const PatternCatalog> catalog_for(const Request& request, const Context& context, bool dry_run) {
  const bool is_daemon = context.follower != nullptr;
  if (is_daemon && !dry_run) context.service->reload(context.config);
  if (trim(request.body).empty()) {
    return is_daemon && dry_run ? std::make_shared<PatternCatalog>(context.config) : context.service->patterns();
  }
  const auto sent = patterns_in(request);
  auto config = context.config;
  config.builtin_patterns = config.builtin_patterns && sent.builtin;
  return std::make_shared<PatternCatalog>(config, sent.patterns);
}

}  // namespace

Response post_reclassify(const Request& request, Context& context) {
  const auto dry_run = lower(request.text("dry_run"));
  const bool is_dry = dry_run == "true" || dry_run == "1";
  if (!is_dry && request.query.contains("dry_run") && dry_run != "false" && dry_run != "0") {
    throw InputError{R"(the parameter "dry_run" must be true or false)"};
  }
  ReclassifyRequest work{.patterns = [&] { return catalog_for(request, context, is_dry); },
                         .walk = walk_for(request, context),
                         .dry_run = is_dry,
                         .limit = request.limit()};
  work.walk.deadline = std::chrono::steady_clock::now() + step_time;
  // Short slices only serve to let live events through. A dry run, or a command with no daemon, holds up none.
  if (is_dry || context.follower == nullptr) work.slicing.length = step_time;
  return {.json = context.reclassifier->step(work, request.text("after"))};
}

Response get_search(const Request& request, Context& context) {
  // A search may take minutes, and must leave one of the server's readers for other requests.
  static std::counting_semaphore<2> turns{2};
  if (!turns.try_acquire()) return problem(503, "two searches are running already; try again when one has ended");
  const std::unique_ptr<decltype(turns), void (*)(decltype(turns)*)> turn{&turns, [](auto* all) { all->release(); }};
  return {.json = search_logs(context.db, request.required_text("regex"), walk_for(request, context),
                              static_cast<std::size_t>(request.limit()))};
}

Response get_opaque(const Request& request, Context& context) {
  const auto days = std::min<std::int64_t>(request.number("days", 30), 36'500);
  return page("opaque",
              opaque_json(context.db, request.text("repo"), days * day, static_cast<std::size_t>(request.limit())), 0);
}

}  // namespace redcause
