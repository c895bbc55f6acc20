#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace redcause {

/// What a line such as "3 failed, 12 passed" or "Tests run: 15, Failures: 3" counts.
struct Totals {
  std::int64_t tests = 0;
  std::int64_t failures = 0;
  bool only_failures = false;  ///< It does not say how many tests ran or passed.
};

/// Nothing unless the line has only numbers and the words of a summary, so that it identifies no failure.
std::optional<Totals> totals_in(std::string_view text);

}  // namespace redcause
