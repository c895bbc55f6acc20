#include "scan/timing/duration.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "base/time.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr Millis one_hour = hour * one_second;
constexpr Millis one_day = day * one_second;
/// Anything longer is a misprint, and must not overflow a sum.
constexpr double longest = 30 * one_day;

std::string_view take_while(std::string_view& text, bool (*wanted)(char)) {
  const auto taken = text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, wanted) - text.begin()));
  text.remove_prefix(taken.size());
  return taken;
}

/// Of a point and a comma, the later one marks the decimals. A lone comma does too, unless it groups milliseconds.
double take_number(std::string_view& text) {
  std::string digits{take_while(text, [](char c) { return is_digit(c) || c == '.' || c == ','; })};
  const auto last_mark = digits.find_last_of(".,");
  const bool is_grouped = digits.size() - last_mark == 4 && trim(text).starts_with("ms");
  const bool has_decimal_comma = last_mark != std::string::npos && digits[last_mark] == ',' && !is_grouped;
  std::erase(digits, has_decimal_comma ? '.' : ',');
  std::ranges::replace(digits, ',', '.');
  const std::size_t power_at = text.substr(0, 2).find_first_of("+-") == 1 ? 2 : 1;
  if (text.size() > power_at && (text[0] == 'e' || text[0] == 'E') && is_digit(text[power_at])) {
    digits += text.substr(0, power_at);
    text.remove_prefix(power_at);
    digits += take_while(text, is_digit);
  }
  double number = HUGE_VAL;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return number;
}

Millis unit_of(std::string_view word) {
  if (word == "ms" || word.starts_with("milli")) return 1;
  return word.starts_with('h') ? one_hour : word.starts_with('m') ? one_minute : one_second;
}

}  // namespace

std::optional<Millis> parse_duration(std::string_view text) {
  std::optional<double> sum;
  while (!text.empty() && is_digit(text.front())) {
    auto number = take_number(text);
    if (text.starts_with(':')) {
      text.remove_prefix(1);
      number += take_number(text) / 60;
    }
    text = trim(text);
    sum = sum.value_or(0) + number * static_cast<double>(unit_of(take_while(text, is_alpha)));
    text = trim(text);
  }
  return sum && *sum <= longest ? std::optional<Millis>{std::llround(*sum)} : std::nullopt;
}

std::optional<Millis> parse_typed_duration(std::string_view text) {
  static const Regex form{R"(^(?:\d+(?:\.\d+)?|(?:\d+(?:\.\d+)? ?(?:ms|[smh]|(?:sec|second|min|minute|hour)s?) ?)+)$)"};
  const auto typed = lower(trim(text));
  return form.matches(typed) ? parse_duration(typed) : std::nullopt;
}

std::string duration_text(Millis millis) {
  const auto both = [](Millis count, std::string_view large, std::string_view small) {
    return count % 60 == 0 ? fmt::format("{} {}", count / 60, large)
                           : fmt::format("{} {} {} {}", count / 60, large, count % 60, small);
  };
  if (millis < one_second) return fmt::format("{} ms", millis);
  if (millis < one_minute) return fmt::format("{:.3g} s", seconds_of((millis + 50) / 100 * 100));
  if (millis < one_hour) return both((millis + one_second / 2) / one_second, "min", "s");
  return both((millis + one_minute / 2) / one_minute, "h", "min");
}

std::optional<Millis> StampReader::read(std::string_view prefix) {
  const auto is_pair = [&](std::size_t at) { return is_digit(prefix[at]) && is_digit(prefix[at + 1]); };
  const auto pair = [&](std::size_t at) { return Millis{(prefix[at] - '0') * 10 + (prefix[at + 1] - '0')}; };
  auto at = prefix.find(':', 2);
  for (;; at = prefix.find(':', at + 1)) {
    if (at == std::string_view::npos || at + 6 > prefix.size()) return std::nullopt;
    if (prefix[at + 3] == ':' && is_pair(at - 2) && is_pair(at + 1) && is_pair(at + 4)) break;
  }
  auto time = pair(at - 2) * one_hour + pair(at + 1) * one_minute + pair(at + 4) * one_second;
  if (at + 10 <= prefix.size() && is_pair(at + 7) && is_digit(prefix[at + 9])) {
    time += pair(at + 7) * 10 + (prefix[at + 9] - '0');
  }

  const auto date = at >= 13 && prefix[at - 9] == '-' ? prefix.substr(at - 13, 10) : std::string_view{};
  if (date.empty()) {
    if (time < m_time_of_day - one_day / 2) m_midnight += one_day;
  } else if (date != m_date) {
    const auto midnight = parse_time(std::string{date} + "T00:00:00Z");
    if (!midnight) return std::nullopt;
    m_date = date;
    m_midnight = *midnight * one_second;
  }
  m_time_of_day = time;
  return m_midnight + time;
}

}  // namespace redcause
