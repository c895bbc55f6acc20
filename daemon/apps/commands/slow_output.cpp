#include "apps/commands/slow_output.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "apps/commands/fields.hpp"
#include "base/cli/terminal.hpp"
#include "scan/timing/duration.hpp"
#include "views/timing_json.hpp"

namespace redcause {
namespace {

namespace json = boost::json;

double number_in(const json::value& object, std::string_view name) {
  return object.at(name).to_number<double>();
}

std::string time_in(const json::value& object, std::string_view name) {
  return duration_text(std::llround(number_in(object, name) * one_second));
}

std::string name_in(const json::value& span) {
  return printable(span.at("name").as_string(), 140);
}

std::string percent_in(const json::value& span) {
  return fmt::format("{:.0f}%", 100 * number_in(span, "share"));
}

/// The narrowest thing that takes half of the time, or else the longest.
std::string headline(const json::object& timing) {
  double to_beat = 0;
  std::string text;
  for (const auto level : {Level::step, Level::suite, Level::class_, Level::test}) {
    const auto& spans = timing.at(list_name(level)).as_array();
    if (spans.empty() || number_in(spans.front(), "share") < to_beat) continue;
    const auto& span = spans.front();
    to_beat = std::min(number_in(span, "share"), 0.5);
    text = fmt::format("The {} {} takes {} of {} ({}).", name_of(level), styled(Style::bold, name_in(span)),
                       time_in(span, "seconds"), time_in(timing, "seconds"), percent_in(span));
  }
  return text.empty() ? fmt::format("It takes {}, and marks no steps or tests.", time_in(timing, "seconds")) : text;
}

std::string table(std::string_view name, const json::array& spans, std::size_t limit) {
  if (spans.empty()) return {};
  auto text = fmt::format(
      "\n  {}{}\n", styled(Style::bold, static_cast<char>(name.front() - 'a' + 'A') + std::string{name.substr(1)}),
      spans.size() > limit ? styled(Style::dim, fmt::format(" ({} of {})", limit, spans.size())) : "");
  for (const auto& span : std::span{spans.data(), std::min(limit, spans.size())}) {
    const auto times = span.at("times").to_number<int>();
    const auto line = field(span.as_object(), "line");
    text +=
        fmt::format("  {:>13} {:>4}  {}{}{}\n", (span.at("estimated").as_bool() ? "~" : "") + time_in(span, "seconds"),
                    percent_in(span), name == "pauses" ? styled(Style::dim, "after line " + line + ": ") : "",
                    name_in(span), times > 1 ? styled(Style::dim, fmt::format(" ({} times)", times)) : "");
  }
  return text;
}

std::string comparison(const json::object& timing, std::size_t limit) {
  const auto& baseline = timing.at("baseline");
  const auto& slower = timing.at("slower").as_array();
  const auto whole = baseline.at("seconds").is_null() ? "" : ", which takes " + time_in(baseline, "seconds");
  if (slower.empty()) return fmt::format("\n  Nothing is much slower than in the baseline{}.\n", whole);
  auto text = fmt::format("\n  {}{}\n", styled(Style::bold, "Slower than the baseline"), whole);
  for (const auto& row : std::span{slower.data(), std::min(limit, slower.size())}) {
    const auto now = number_in(row, "seconds");
    const bool is_new = row.at("was").is_null();
    const auto was = is_new ? 0 : number_in(row, "was");
    const auto before = !is_new                            ? "was " + time_in(row, "was")
                        : number_in(baseline, "floor") > 0 ? "new, or was brief"
                                                           : "new";
    text += fmt::format("  {:>13} {:>6}  {:<5} {} {}\n", '+' + duration_text(std::llround((now - was) * one_second)),
                        was > 0 ? fmt::format("{:.1f}x", now / was) : "", field(row.as_object(), "level"), name_in(row),
                        styled(Style::dim, fmt::format("({}; {})", time_in(row, "seconds"), before)));
  }
  return text;
}

std::string sparkline(const json::array& trend) {
  static constexpr std::array bars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr std::size_t width = 16;
  double most = 0;
  for (const auto& sample : trend) most = std::max(most, number_in(sample, "seconds"));
  const auto count = std::min(width, trend.size());
  std::string text(width - count, ' ');
  for (std::size_t i = 1; i <= count; ++i) {
    const auto share = number_in(trend[i * trend.size() / count - 1], "seconds") / most;
    text += bars.at(static_cast<std::size_t>(std::lround(share * (bars.size() - 1))));
  }
  return text;
}

}  // namespace

std::string timing_text(std::string_view title, const json::object& timing, std::size_t limit) {
  auto text = styled(Style::bold, title) + ": ";
  const bool is_timed = !timing.at("seconds").is_null();
  text += is_timed ? headline(timing) : "it has no durations or timestamps, so there is nothing to rank.";
  text += '\n';
  if (const auto* timeout = timing.at("timeout").if_object()) {
    text += fmt::format("\n  {} {}\n", styled(Style::red, "Timed out."), field(*timeout, "explanation"));
  }
  if (!is_timed) return text;
  if (timing.contains("slower")) text += comparison(timing, limit);
  bool estimated = false;
  for_each_enumerator<Level>([&](Level level, std::string_view) {
    const auto& spans = timing.at(list_name(level)).as_array();
    text += table(list_name(level), spans, level == Level::pause ? (limit + 1) / 2 : limit);
    estimated =
        estimated || std::ranges::any_of(spans, [](const auto& span) { return span.at("estimated").as_bool(); });
  });
  if (estimated) text += styled(Style::dim, "\n  ~ is an estimate, since the log prints no duration for it.\n");
  return text + '\n';
}

std::string slowest_heading() {
  return styled(Style::bold, fmt::format("{:>12} {:>7}  {:<16}  {}", "time", "change", "trend", "name")) + '\n';
}

std::string slowest_row(const json::object& row) {
  const auto change = row.at("was").is_null()
                          ? ""
                          : fmt::format("{:+.0f}%", 100 * (number_in(row, "seconds") / number_in(row, "was") - 1));
  const auto since = field(row, "slower_since");
  return fmt::format("{:>12} {:>7}  {}  {} {}{}\n", time_in(row, "seconds"), change,
                     sparkline(row.at("trend").as_array()), name_in(row),
                     styled(Style::dim, "in " + printable(field(row, "job"), 80)),
                     since.empty() ? ""
                                   : fmt::format(", {} since {}", change.empty() ? "new or far slower" : "far slower",
                                                 printable(short_sha(since))));
}

}  // namespace redcause
