#include "scan/timing/ledger.hpp"

#include <algorithm>

namespace redcause {
namespace {

constexpr std::size_t max_names = 500'000;
constexpr Millis stored_floor = one_second;
constexpr std::size_t max_stored_tests = 200;
constexpr std::size_t max_stored_others = 25;

}  // namespace

void rank(std::vector<Span>& spans) {
  std::ranges::sort(spans, [](const Span& a, const Span& b) {
    return std::tie(a.level, b.millis, a.name) < std::tie(b.level, a.millis, b.name);
  });
}

void Ledger::enter(Book& book, Level level, std::string_view name, Millis millis, LineNumber line, bool again) {
  auto& page = book.at(static_cast<std::size_t>(level));
  if (name.empty() || page.size() >= max_names) return;
  const auto [entry, added] = page.try_emplace(std::string{name}, Span{.level = level, .line = line});
  entry->second.millis += millis;
  if (again && !added) ++entry->second.times;
}

void Ledger::add_test(std::string_view tool, Basis basis, const Test& test, Millis millis, LineNumber line) {
  auto& [best, book] = m_tools[tool];
  if (basis < best) return;
  if (basis > std::exchange(best, basis)) book = {};
  if (basis != Basis::gaps) m_longest = std::max(m_longest, millis);
  if (m_detail == Detail::full || millis >= stored_floor) {
    enter(book, Level::test, test.name, millis, line, basis != Basis::phases);
  }
  if (test.owner != test.suite) enter(book, Level::class_, test.owner, millis, line, false);
  enter(book, Level::suite, test.suite, millis, line, false);
}

void Ledger::add(Level level, std::string_view name, Millis millis, LineNumber line) {
  if (!name.empty()) m_longest = std::max(m_longest, millis);
  enter(m_stated, level, name, millis, line, true);
}

void Ledger::add_total(Millis millis, bool outer) {
  m_longest = std::max(m_longest, millis);
  (outer ? m_outer_runners : m_runners) += millis;
}

Millis Ledger::total_of(Millis stamped, Millis steps, Millis longest_sum) const {
  // Nothing outlasts its job. If it seems to, the output was stamped in one burst, or the log lacks a part.
  for (const auto total : {stamped, steps, std::max(m_runners, m_outer_runners)}) {
    if (total > 0 && total >= m_longest) return total;
  }
  // Tests may run side by side, so their sum is the last resort.
  return std::max(longest_sum, m_longest);
}

void Ledger::close(Timing& timing) {
  for (auto& [tool, entry] : m_tools) {
    for (std::size_t level = 0; level < m_stated.size(); ++level) {
      auto& page = entry.second.at(level);
      for (auto& [name, span] : page) span.estimated = entry.first == Basis::gaps;
      m_stated.at(level).merge(page);
    }
  }

  const bool stored = m_detail == Detail::stored;
  Millis longest_sum = 0;
  Millis steps = 0;
  timing.floor = stored ? stored_floor : 0;
  for (const auto& page : m_stated) {
    std::vector<Span> spans;
    Millis sum = 0;
    for (const auto& [name, span] : page) {
      sum += span.millis;
      if (!stored || span.millis >= stored_floor) spans.emplace_back(span).name = printable(name, max_name_bytes);
    }
    if (spans.empty()) continue;
    rank(spans);
    const bool tests = spans.front().level == Level::test;
    if (const auto most = tests ? max_stored_tests : max_stored_others; stored && spans.size() > most) {
      if (tests) timing.floor = spans[most].millis;
      spans.resize(most);
    }
    if (spans.front().level == Level::step) steps = sum;
    longest_sum = std::max(longest_sum, sum);
    std::ranges::move(spans, std::back_inserter(timing.spans));
  }
  timing.total = total_of(timing.total, steps, longest_sum);
}

}  // namespace redcause
