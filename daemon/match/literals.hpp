#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

namespace redcause {

struct Literal {
  std::string text;
  bool caseless = false;

  auto operator<=>(const Literal&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

/// Literals of which every match of a valid regex holds at least one, chosen to be rare in logs.
/// Empty if there are none. RE2's own FilteredRE2 folds case, and "FAIL" is far rarer than "fail".
std::vector<Literal> required_literals(std::string_view regex);

}  // namespace redcause
