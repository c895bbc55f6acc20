#include "views/timing_json.hpp"

#include <cmath>

#include "scan/timing/duration.hpp"
#include "views/failure_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

json::value seconds_or_null(Millis millis) {
  return millis > 0 ? json::value(seconds_of(millis)) : json::value{};
}

json::value line_or_null(LineNumber line) {
  return line > 0 ? json::value(line) : json::value{};
}

Millis millis_in(const json::value& object, std::string_view name) {
  const auto& seconds = object.at(name);
  return seconds.is_null() ? 0 : std::llround(seconds.to_number<double>() * one_second);
}

}  // namespace

std::string_view list_name(Level level) {
  static constexpr std::array names{"steps", "suites", "classes", "tests", "pauses"};
  return names.at(static_cast<std::size_t>(level));
}

json::object timing_json(const Timing& timing, std::size_t limit) {
  json::object object{{"seconds", seconds_or_null(timing.total)}, {"floor", seconds_of(timing.floor)}};
  for_each_enumerator<Level>([&](Level level, std::string_view) { object[list_name(level)].emplace_array(); });
  for (const auto& span : timing.spans) {
    auto& list = object[list_name(span.level)].as_array();
    if (list.size() >= limit) continue;
    const auto share = timing.total > 0 ? static_cast<double>(span.millis) / static_cast<double>(timing.total) : 0;
    list.push_back(json::object{{"name", span.name},
                                {"seconds", seconds_of(span.millis)},
                                {"share", std::round(share * 1e4) / 1e4},
                                {"line", line_or_null(span.line)},
                                {"times", span.times},
                                {"estimated", span.estimated}});
  }
  return object;
}

Timing timing_from_json(const json::object& object) {
  const json::value whole = object;
  Timing timing{.total = millis_in(whole, "seconds"), .floor = millis_in(whole, "floor")};
  for_each_enumerator<Level>([&](Level level, std::string_view) {
    for (const auto& span : object.at(list_name(level)).as_array()) {
      timing.spans.push_back({level, std::string{span.at("name").as_string()}, millis_in(span, "seconds")});
    }
  });
  return timing;
}

json::object slowdown_json(const Slowdown& slowdown) {
  const auto& span = slowdown.span;
  return {{"level", name_of(span.level)},
          {"name", span.name},
          {"seconds", seconds_of(span.each())},
          {"was", slowdown.was ? json::value(seconds_of(*slowdown.was)) : json::value{}},
          {"line", line_or_null(span.line)},
          {"estimated", span.estimated}};
}

void add_comparison(json::object& to, const Timing& timing, const Timing& baseline, std::size_t limit) {
  to["baseline"] = {{"seconds", seconds_or_null(baseline.total)}, {"floor", seconds_of(baseline.floor)}};
  auto& slower = to["slower"].emplace_array();
  for (const auto& slowdown : slowdowns(timing, baseline)) {
    if (slower.size() < limit) slower.push_back(slowdown_json(slowdown));
  }
}

json::value timeout_json(const std::optional<Timeout>& timeout) {
  if (!timeout) return nullptr;
  return json::object{{"stall", name_of(timeout->stall)},
                      {"test", or_null(timeout->test)},
                      {"step", or_null(timeout->step)},
                      {"line", line_or_null(timeout->line)},
                      {"limit", seconds_or_null(timeout->limit)},
                      {"stalled", seconds_or_null(timeout->stalled)},
                      {"on_trunk", seconds_or_null(timeout->on_trunk)},
                      {"explanation", timeout->explanation}};
}

}  // namespace redcause
