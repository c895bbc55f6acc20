#include "scan/extract/last_lines.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "scan/match/regex.hpp"

namespace redcause {
namespace {

constexpr LineNumber max_lines_added_before = 10;
constexpr LineNumber max_lines_beside = 8;
/// A shorter name may turn up in a line by chance.
constexpr std::size_t min_distinct_name = 12;

std::size_t indent_of(std::string_view text) {
  return std::min(text.find_first_not_of(" \t"), text.size());
}

}  // namespace

std::string_view LastLines::text(LineNumber line) const {
  if (line < first() || line > m_ending.last) return {};
  return m_ending.lines.at(static_cast<std::size_t>(line - first()));
}

bool LastLines::is_command(LineNumber line) const {
  return text(line).starts_with("+ ") || text(line).starts_with("$ ");
}

bool LastLines::is_totals(LineNumber line) const {
  thread_local const Regex totals{R"((?i)\b[1-9]\d* (?:\w+ )?fail(?:ed|ures?|ing)\b|\bfail(?:ed|ures)?[:= ] *[1-9])"};
  return (has(text(line), "ail") || has(text(line), "AIL")) && totals.matches(text(line));
}

Excerpt LastLines::around(LineNumber focus) const {
  const auto last = std::min(m_ending.last, focus + Excerpt::max_lines / 2);
  return excerpt(std::min(focus, std::max(first(), last - Excerpt::max_lines + 1)), last);
}

std::string LastLines::beside(LineNumber focus) const {
  auto last = focus;
  while (last < std::min(m_ending.last, focus + max_lines_beside) && !is_command(last + 1)) ++last;
  return excerpt(focus, last).text;
}

void LastLines::widen(Excerpt& excerpt, LineNumber last) const {
  if (excerpt.first < first() || excerpt.last > m_ending.last) return;
  last = std::max(excerpt.last, std::min({last, m_ending.last, excerpt.first + Excerpt::max_lines - 1}));
  auto from = std::max({first(), excerpt.first - max_lines_added_before, last - Excerpt::max_lines + 1});
  while (from < excerpt.first && text(from).empty()) ++from;
  // The lines that it has stay as they are: a pattern may have matched a part that a carriage return overwrote.
  if (from < excerpt.first) excerpt.text.insert(0, this->excerpt(from, excerpt.first - 1).text + '\n');
  if (last > excerpt.last) excerpt.text += '\n' + this->excerpt(excerpt.last + 1, last).text;
  excerpt.first = from;
  excerpt.last = last;
}

void LastLines::move_to_details(std::span<Failure> tests) const {
  const auto names = [](std::string_view text, const Failure& test) {
    return test.kind == Kind::test && test.message.size() >= min_distinct_name && has(text, test.message);
  };
  for (auto& test : tests) {
    for (auto line = std::max(first(), test.line + 2); line < m_ending.last; ++line) {
      if (!names(text(line), test)) continue;
      const auto next = text(line + 1).empty() ? line + 2 : line + 1;
      const bool explains = indent_of(text(next)) >= std::max<std::size_t>(indent_of(text(line)), 1) &&
                            std::ranges::none_of(tests, [&](const auto& other) { return names(text(next), other); });
      if (!explains || is_totals(next)) continue;
      test.line = line;
      test.text = trim(text(line));
      test.excerpt = around(line);
      break;
    }
  }
}

Excerpt LastLines::excerpt(LineNumber from, LineNumber to) const {
  Excerpt result{.first = from, .last = to};
  for (auto line = from; line <= to; ++line) result.text.append(line == from ? "" : "\n").append(text(line));
  return result;
}

}  // namespace redcause
