#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace redcause {

/// Seconds since 1970, or a span of seconds.
using Time = std::int64_t;

constexpr Time minute = 60;
constexpr Time hour = 60 * minute;
constexpr Time day = 24 * hour;
constexpr Time week = 7 * day;

/// RFC 3339, also with a space for the "T", an offset without a colon, or " UTC". A time with no zone is refused.
std::optional<Time> parse_time(std::string_view text);

/// "2026-03-02T09:12:00Z"
std::string rfc3339(Time time);
/// `format` is strftime's, and is applied in UTC.
std::string format_time(Time time, const char* format);

Time now();

}  // namespace redcause
