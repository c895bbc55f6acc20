#include "base/time.hpp"

#include <array>
#include <chrono>
#include <ctime>

#include "base/text.hpp"

namespace redcause {
namespace {

/// Reads `count` digits and then one of `separators`, if any are given. Gives -1 if they are not there.
int take_number(std::string_view& text, std::size_t count, std::string_view separators = {}) {
  const auto length = count + (separators.empty() ? 0 : 1);
  if (text.size() < length || (!separators.empty() && !has(separators, text.substr(count, 1)))) return -1;
  int value = 0;
  for (const char c : text.substr(0, count)) {
    if (!is_digit(c)) return -1;
    value = value * 10 + (c - '0');
  }
  text.remove_prefix(length);
  return value;
}

Time midnight_of(std::chrono::year_month_day date) {
  return std::chrono::sys_days{date}.time_since_epoch().count() * day;
}

std::optional<Time> zone_offset(std::string_view text) {
  text = trim(text);
  if (equal_caseless(text, "Z") || equal_caseless(text, "UTC")) return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const int sign = text.front() == '-' ? -1 : 1;
  text.remove_prefix(1);
  const int hours = take_number(text, 2, has(text, ":") ? ":" : "");
  const int minutes = text.empty() ? 0 : take_number(text, 2);
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !text.empty()) return std::nullopt;
  return sign * (hours * hour + minutes * minute);
}

}  // namespace

std::optional<Time> parse_time(std::string_view text) {
  text = trim(text);
  const std::array parts{take_number(text, 4, "-"), take_number(text, 2, "-"), take_number(text, 2, "Tt "),
                         take_number(text, 2, ":"), take_number(text, 2, ":"), take_number(text, 2)};
  for (const int part : parts) {
    if (part < 0) return std::nullopt;
  }
  if (text.starts_with('.')) text.remove_prefix(std::min(text.find_first_not_of("0123456789", 1), text.size()));
  const auto date = std::chrono::year{parts[0]} / parts[1] / parts[2];
  const auto offset = zone_offset(text);
  if (!date.ok() || parts[3] > 23 || parts[4] > 59 || parts[5] > 60 || !offset) return std::nullopt;
  const Time time = midnight_of(date) + parts[3] * hour + parts[4] * minute + parts[5] - *offset;
  // Its zone may take it to a year that cannot be written again.
  using namespace std::chrono_literals;
  if (time < midnight_of(0y / 1 / 1) || time >= midnight_of(10000y / 1 / 1)) return std::nullopt;
  return time;
}

std::string format_time(Time time, const char* format) {
  const std::time_t seconds = time;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 80> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string rfc3339(Time time) {
  return format_time(time, "%04Y-%m-%dT%H:%M:%SZ");
}

Time now() {
  return std::time(nullptr);
}

}  // namespace redcause
