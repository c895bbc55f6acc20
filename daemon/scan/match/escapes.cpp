#include "scan/match/escapes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "scan/match/byte_search.hpp"

namespace redcause {
namespace {

constexpr char escape = '\x1B';

/// `text` starts with ESC and holds an LF, past which no sequence reaches.
std::size_t sequence_length(std::string_view text) {
  std::size_t end = 2;
  switch (text[1]) {
    case '[':
      while (text[end] >= ' ' && text[end] <= '?') ++end;
      if (text[end] < '@' || text[end] > '~') return end;
      // A console note hides its payload as concealed text, up to the next escape.
      if (text[2] == '8' && text.substr(3).starts_with("mha:")) return text.find_first_of("\x1B\n", end);
      return end + 1;
    case ']':
    case '_':
    case 'P': end = text.find_first_of("\a\x1B\n", end); return text[end] == '\a' ? end + 1 : end;
    case '(':
    case ')': return is_alnum(text[2]) ? 3 : 2;
    default: return text[1] >= '0' && text[1] <= '~' ? 2 : 1;
  }
}

/// Returns 0 unless `text` starts with a colour that is spelt out.
std::size_t spelt_length(std::string_view text) {
  if (!text.starts_with("^[[")) return 0;
  const auto end = text.find_first_not_of("0123456789;", 3);
  return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

}  // namespace

char* copy_without_escapes(std::string_view lines, char* to) {
  while (!lines.empty()) {
    const auto plain = copy_plain_start(lines, to);
    to += plain;
    lines.remove_prefix(plain);
    if (lines.empty()) break;
    const auto hidden = lines.front() == escape ? sequence_length(lines) : spelt_length(lines);
    if (hidden == 0) *to++ = lines.front();
    lines.remove_prefix(std::max<std::size_t>(hidden, 1));
  }
  return to;
}

}  // namespace redcause
