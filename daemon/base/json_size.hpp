#pragma once

#include <algorithm>
#include <string_view>

namespace redcause {

/// Whether JSON has more than `most` of a mark, such as ',' or '{', outside its strings. A parsed value takes many
/// times more memory than its text, so ask before parsing.
inline bool has_more_than(std::string_view json, char mark, std::ptrdiff_t most) {
  if (std::ssize(json) <= most || std::ranges::count(json, mark) <= most) return false;
  bool quoted = false;
  for (std::size_t at = 0; at < json.size() && most >= 0; ++at) {
    if (json[at] == '"') quoted = !quoted;
    if (json[at] == mark && !quoted) --most;
    if (json[at] == '\\') ++at;
  }
  return most < 0;
}

}  // namespace redcause
