#include "match/escapes.hpp"

#include <algorithm>
#include <cstring>

#include "model/text.hpp"

namespace redcause {
namespace {

constexpr char escape = '\x1B';
constexpr auto npos = std::string_view::npos;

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

/// `text` starts with '^'. Returns 0 if that is only a caret.
std::size_t spelt_length(std::string_view text) {
  if (!text.starts_with("^[[")) return 0;
  const auto end = text.find_first_not_of("0123456789;", 3);
  return text[end] == 'm' || text[end] == 'K' ? end + 1 : 0;
}

std::size_t find_spelt(std::string_view text, std::size_t from) {
  auto at = text.find('^', from);
  while (at != npos && spelt_length(text.substr(at)) == 0) at = text.find('^', at + 1);
  return at;
}

}  // namespace

char* copy_without_escapes(std::string_view lines, char* to) {
  std::size_t done = 0;
  auto real = lines.find(escape);
  auto spelt = find_spelt(lines, 0);
  while (std::min(real, spelt) != npos) {
    const auto at = std::min(real, spelt);
    std::memcpy(to, lines.data() + done, at - done);
    to += at - done;
    done = at + (at == real ? sequence_length(lines.substr(at)) : spelt_length(lines.substr(at)));
    if (real < done) real = lines[done] == escape ? done : lines.find(escape, done);
    if (spelt < done) spelt = find_spelt(lines, done);
  }
  std::memcpy(to, lines.data() + done, lines.size() - done);
  return to + (lines.size() - done);
}

}  // namespace redcause
