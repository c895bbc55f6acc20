#include "scan/timing/stopwatch.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "scan/match/line.hpp"

namespace redcause {
namespace {

constexpr Millis least_pause = 10 * one_second;
/// A job that is being stopped prints its last words within this time.
constexpr Millis last_words = 30 * one_second;
constexpr std::size_t max_paces = 30;
constexpr std::size_t max_pending = 100'000;

std::optional<std::int64_t> whole_number(std::string_view digits) {
  std::int64_t number = 0;
  return std::from_chars(digits.begin(), digits.end(), number).ec == std::errc{} ? std::optional{number} : std::nullopt;
}

/// A program's own logging may stamp some lines, in any zone. A CI system stamps nearly all.
bool mostly(LineNumber stamped, LineNumber lines) {
  return stamped > 0 && 5 * stamped >= 4 * lines;
}

Ledger::Test test_of(const TimedLine& line) {
  return {line.joins_owner ? fmt::format("{}.{}", line.owner, line.name) : std::string{line.name},
          std::string{line.owner}, std::string{line.suite}};
}

}  // namespace

void Stopwatch::add(std::string_view lines) {
  while (!lines.empty()) {
    const auto raw = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(lines.size(), raw.size() + 1));
    ++m_line;
    add_line(raw);
  }
}

void Stopwatch::add_line(std::string_view raw) {
  const auto visit = [this](const TimedLine& line) {
    line.meaning <= Meaning::step_end ? on_step(line) : on_result(line);
  };
  for (bool first = true; first || !raw.empty(); first = false) {
    const auto part = raw.substr(0, raw.find('\r'));
    raw.remove_prefix(std::min(raw.size(), part.size() + 1));
    const auto line = clean_line(m_line, part);
    if (first) {
      // A joined continuation leaves an empty line, which has no timestamp of its own.
      const auto now = part.empty()
                           ? m_now
                           : m_stamps.read(part.substr(0, static_cast<std::size_t>(line.tagged.data() - part.data())));
      if (now) advance(*now);
    }
    read_timed_line(line.text, visit);
    if (m_detail == Detail::full && !line.text.empty()) m_previous_text = line.text.substr(0, 400);
  }
}

void Stopwatch::advance(Millis now) {
  const bool follows = std::exchange(m_last_stamped, m_line) == m_line - 1 && mostly(m_stamped, m_line - 1);
  ++m_stamped;
  ++m_step.stamped;
  m_before = m_now.value_or(now);
  m_now = now;
  if (!m_first) m_first = m_step.started = now;
  const auto gap = now - m_before;
  if (!follows || gap < least_pause) return;
  auto& pace = m_step.pace;
  // A process that is told to stop may take a while, and that must not hide the silence before.
  if (gap < last_words && pace.quiet > gap && now - m_step.quiet_until <= last_words) return;
  pace.longest_quiet = std::max(pace.longest_quiet, std::exchange(pace.quiet, gap));
  m_step.quiet_until = now;
  if (m_detail == Detail::full) m_ledger.add(Level::pause, trim(m_previous_text), gap, m_line - 1);
}

void Stopwatch::on_step(const TimedLine& line) {
  if (line.meaning == Meaning::step_name) {
    if (std::exchange(m_step.awaits_name, false)) m_step.name = line.name;
    return;
  }
  if (m_step.holds_sections && (line.meaning == Meaning::step || line.name != m_step.name)) return;
  const auto at = mostly(m_stamped, m_line) ? m_now : std::nullopt;
  std::optional<Millis> marked;
  std::optional<Millis> took;
  if (const auto seconds = whole_number(line.at)) marked = *seconds * one_second;
  if (marked && m_step.marked) took = *marked - *m_step.marked;
  if (const auto nanos = whole_number(line.took)) took = *nanos / 1'000'000;
  if (m_step.pace.first == 1 && m_line > 1 && m_step.name.empty()) m_step.name = "Before the first step";
  end_step(at, took);
  m_step = {.started = at, .marked = marked, .pace = {.first = m_line + 1}};
  if (line.meaning != Meaning::step) return;
  m_step.name = line.name;
  m_step.awaits_name = line.name.empty();
  m_step.holds_sections = !line.at.empty();
}

void Stopwatch::end_step(std::optional<Millis> at, std::optional<Millis> took) {
  m_in_recap = false;
  m_running_tool = {};
  enter_pending({});
  m_jest_file.clear();
  if (!took && at && m_step.started) took = *at - *m_step.started;
  if (!took || *took < 0) return;
  auto pace = m_step.pace;
  m_ledger.add(Level::step, m_step.name, *took, std::max<LineNumber>(pace.first - 1, 1));
  if (!at || !mostly(m_step.stamped, m_line - pace.first + 1)) return;
  if (*at - m_step.quiet_until > last_words) {
    pace.longest_quiet = std::max(pace.longest_quiet, std::exchange(pace.quiet, 0));
  }
  pace.idle = *at - m_step.last_result.value_or(*at);
  pace.last = m_line;
  if (m_timing.paces.size() == max_paces) m_timing.paces.erase(m_timing.paces.begin());
  m_timing.paces.push_back(pace);
}

void Stopwatch::on_result(const TimedLine& line) {
  if (line.meaning == Meaning::total || line.meaning == Meaning::outer_total) {
    m_ledger.add_total(parse_duration(line.took).value_or(0), line.meaning == Meaning::outer_total);
    return;
  }
  if (line.tool == "jest" && line.meaning != Meaning::test) m_jest_file = line.suite;
  if (line.meaning >= Meaning::recap) m_in_recap = line.meaning == Meaning::recap;
  if (m_in_recap || line.meaning == Meaning::recap_end) return;
  if (line.meaning == Meaning::start) {
    m_running_tool = line.tool;
    m_running = test_of(line);
    m_running_since = m_before;
    return;
  }
  const bool names_itself = !line.name.empty() || !line.owner.empty() || !line.suite.empty();
  if (!names_itself && m_running_tool != line.tool) return;
  const auto took = parse_duration(line.took);
  if (line.meaning != Meaning::group) {
    on_test(line, took);
  } else if (!line.suite.empty()) {
    enter_pending(line.suite);
    if (took) m_ledger.add(Level::suite, line.suite, *took, m_line);
  } else if (took) {
    m_ledger.add(Level::class_, names_itself ? line.owner : m_running.name, *took, m_line);
  }
  if (m_running_tool == line.tool) m_running_tool = {};
  if (!m_now) return;
  auto& longest = m_step.pace.longest_idle;
  longest = std::max(longest, *m_now - m_step.last_result.value_or(*m_now));
  m_step.last_result = m_now;
}

void Stopwatch::on_test(const TimedLine& line, std::optional<Millis> took) {
  using enum Ledger::Basis;
  if (line.meaning == Meaning::pending_test) {
    if (took && m_pending.size() < max_pending) m_pending.push_back({std::string{line.name}, *took, m_line});
    return;
  }
  if (!took && (m_detail != Detail::full || !m_now || !mostly(m_stamped, m_line))) return;
  auto test = line.name.empty() ? m_running : test_of(line);
  if (line.tool == "jest" && !m_jest_file.empty()) {
    test = {.name = fmt::format("{} > {}", m_jest_file, line.name), .suite = m_jest_file};
  }
  if (took) {
    m_ledger.add_test(line.tool, line.meaning == Meaning::phase ? phases : printed, test, *took, m_line);
  } else {
    const auto since = line.name.empty() ? m_running_since : m_before;
    m_ledger.add_test(line.tool, gaps, test, std::max<Millis>(m_now.value_or(since) - since, 0), m_line);
  }
}

void Stopwatch::enter_pending(std::string_view suite) {
  for (const auto& [name, millis, line] : std::exchange(m_pending, {})) {
    m_ledger.add_test("go", Ledger::Basis::printed, {.name = suite.empty() ? name : fmt::format("{}.{}", suite, name)},
                      millis, line);
  }
}

Timing Stopwatch::finish() {
  const bool stamped = mostly(m_stamped, m_line);
  end_step(stamped ? m_now : std::nullopt);
  if (stamped && m_now && m_first) {
    m_timing.total = std::max<Millis>(*m_now - *m_first, 0);
    if (m_stamps.has_date()) m_timing.ended_at = *m_now;
  }
  m_ledger.close(m_timing);
  return std::move(m_timing);
}

}  // namespace redcause
