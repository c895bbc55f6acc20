#include "service/follow/unfinished_line.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "scan/extract/junit.hpp"

namespace redcause {
namespace {

constexpr std::size_t bytes_kept = 512;

std::string_view last_line(std::string_view text) {
  return text.substr(text.rfind('\n') + 1);
}

std::string_view ended_words(std::string_view line) {
  for (const char quote : {'"', '\''}) {
    if (std::ranges::count(line, quote) % 2 == 1) line = line.substr(0, line.rfind(quote));
  }
  return line.substr(0, line.rfind(' ') + 1);
}

}  // namespace

void UnfinishedLine::feed(std::string_view text) {
  if (text.empty()) return;
  m_changed = true;
  m_holds_all = m_holds_all && m_end.size() + text.size() <= bytes_kept;
  text.remove_prefix(text.size() - std::min(text.size(), bytes_kept));
  m_end.erase(0, std::max(m_end.size() + text.size(), bytes_kept) - bytes_kept);
  m_end += text;
}

std::string UnfinishedLine::take(Matcher& matcher) {
  m_changed = false;
  const auto line = last_line(m_end);
  if (trim(ended_words(line)).empty() || (line.size() == m_end.size() && !m_holds_all)) return {};
  const auto safe = redacted(matcher, m_end);
  return std::string{ended_words(last_line(std::string_view{safe}.substr(0, safe.rfind('\n'))))};
}

}  // namespace redcause
