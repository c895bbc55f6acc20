#pragma once

#include <optional>

#include "model/timing.hpp"

namespace redcause {

/// Reads "54.702s", "12 ms", "2h0m0s", "360 minutes", "1,204.5 sec" or "01:02 min" from the start of the text.
/// A number alone is seconds.
std::optional<Millis> parse_duration(std::string_view text);

/// Reads what a user typed, such as "60" or "1h 5m". All of it must be numbers with known units.
std::optional<Millis> parse_typed_duration(std::string_view text);

/// "340 ms", "54.7 s", "12 min 5 s" or "3 h 2 min".
std::string duration_text(Millis millis);

inline double seconds_of(Millis millis) {
  return static_cast<double>(millis) / one_second;
}

/// Reads the timestamps that CI systems put before each line.
class StampReader {
public:
  /// `prefix` is what cleaning took from the line. A time of day alone counts from the log's first midnight.
  std::optional<Millis> read(std::string_view prefix);
  [[nodiscard]] bool has_date() const { return !m_date.empty(); }

private:
  std::string m_date;
  Millis m_midnight = 0;
  Millis m_time_of_day = 0;
};

}  // namespace redcause
