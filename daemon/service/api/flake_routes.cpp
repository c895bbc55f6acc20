#include <algorithm>

#include <fmt/core.h>

#include "service/api/routes.hpp"
#include "views/flakes.hpp"

namespace redcause {
namespace {

FlakeQuery query_in(const Request& request, const Context& context) {
  FlakeQuery query{.repo = request.text("repo"),
                   .cap = context.config.judge.max_quarantined,
                   .span = std::min<std::int64_t>(request.number("days", default_flake_span / day), 36'500) * day,
                   .owner = request.text("owner"),
                   .by_time = request.text("by") == "minutes",
                   .after = request.number("after"),
                   .limit = request.limit()};
  const auto states = request.text("state");
  for (const auto name : split(states, ", ")) {
    const auto state = enum_named<FlakeState>(name);
    if (!state) {
      throw InputError{
          fmt::format(R"(the state is "{}"; expected one of {})", printable(name, 80), enum_names<FlakeState>())};
    }
    query.states.push_back(*state);
  }
  return query;
}

}  // namespace

Response get_flaky(const Request& request, Context& context) {
  auto found = flakes_json(context.db, query_in(request, context));
  return page("flaky", std::move(found.flakes), found.next);
}

Response get_flake(const Request& request, Context& context) {
  const auto repo = request.required_text("repo");
  const auto test = request.text("test");
  const auto key = test.empty() ? from_hex(request.text("key")) : flake_key(repo, test);
  if (!key) throw InputError{R"(the request needs "test", or a "key" of 16 hexadecimal digits)"};
  const auto query = query_in(request, context);
  auto record = FlakeRecords{context.db, repo, query.cap, query.span}.json(*key);
  if (!record.is_null()) return {.json = std::move(record)};
  if (!test.empty()) refuse_unknown_test(context.db, repo, test);
  throw NotFound{fmt::format("{} has no flake with the key {}", printable(repo), to_hex(*key))};
}

Response get_quarantine(const Request& request, Context& context) {
  return {.json = quarantine_json(context.db, query_in(request, context))};
}

}  // namespace redcause
