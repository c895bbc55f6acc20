#include "scan/extract/scanner.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "scan/extract/assembly.hpp"
#include "scan/extract/guesses.hpp"
#include "scan/extract/signature.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_printed = 4000;
constexpr std::size_t max_markers = 2000;
/// A script's last words are the guess when nothing in its step sounds alarming.
constexpr int tail_lines_printed = 4;

using Finding = Findings::Finding;

/// Keeps a sorted sequence with no duplicates, which takes a fraction of the memory of a set.
template <class Sorted>
void insert_in_order(Sorted& sorted, typename Sorted::value_type value) {
  const auto place = sorted.empty() || sorted.back() < value ? sorted.end() : std::ranges::lower_bound(sorted, value);
  if (place == sorted.end() || *place != value) sorted.insert(place, value);
}

bool ends_a_step(Role role) {
  return role == Role::step || role == Role::epilogue || (role >= Role::step_failed && role <= Role::job_end);
}

/// Whether the role is for a tool's output, and so may match behind a stream's prefix. A CI system's markers count only
/// at the start of a line, since a job can print anything behind a prefix.
bool is_tool_output(Role role) {
  return (role >= Role::mute && role <= Role::stopped) || role == Role::stage;
}

bool is_test_result(Role role) {
  return role == Role::test_pass || role == Role::test_skip || role == Role::test_flaky;
}

bool uses_running_test(const Pattern& pattern) {
  return has(pattern.subject, "{running}") || has(pattern.message, "{running}") ||
         std::ranges::find(pattern.needs, "running") != pattern.needs.end();
}

}  // namespace

Scanner::Scanner(Matcher& matcher, Options options)
    : m_matcher{matcher},
      m_depth{options.depth},
      m_may_have_failed{options.may_have_failed},
      m_trace{std::move(options.trace)},
      m_lines{matcher, options.depth, *this, std::move(options.recorder), options.reach},
      m_findings{m_trace, [this](const Finding& finding) { on_closed(finding); }} {}

void Scanner::feed(std::string_view bytes) {
  if (m_lines.lines() == 0) m_returns_in_first_line += std::ranges::count(bytes.substr(0, bytes.find('\n')), '\r');
  m_lines.feed(bytes);
}

bool Scanner::wants_every_line() const {
  return m_muted.by != nullptr || m_findings.any_open() || m_rules.wants_every_line();
}

void Scanner::on_line(const Line& whole, std::span<const PatternIndex> suspects) {
  const auto& patterns = m_matcher.patterns();
  std::size_t rules = 0;
  while (rules < suspects.size() && patterns[suspects[rules]].role <= Role::rule) ++rules;
  if (rules > 0 || m_rules.wants_every_line()) m_rules.on_line(m_matcher, whole, suspects.first(rules), m_lines);
  const auto is_unreadable = [&](PatternIndex index) { return patterns[index].role == Role::unreadable; };
  if (is_muted(whole) && std::ranges::none_of(suspects, is_unreadable)) {
    // A step's header echoes its script, whose options may tell a runner to give up early.
    const auto says_stop = [&](PatternIndex index) {
      return patterns[index].role == Role::stopped && m_matcher.compiled(index).matches(whole);
    };
    if (m_muted.by->pattern.role == Role::step && std::ranges::any_of(suspects, says_stop))
      m_scan.stopped_early = ++m_stops > 0;
    return;
  }

  const auto line = match(whole, suspects.subspan(rules));
  const auto ends_the_step = [](const auto* one) {
    return ends_a_step(one->pattern.role) && one->pattern.confirm.empty();
  };
  if (std::ranges::any_of(m_matched, ends_the_step)) m_findings.close_all();
  m_findings.offer(whole);

  if (m_depth == Depth::everything && !m_matched.empty())
    m_alarms.take(whole, line.text, name_of_stream(m_stream), m_matched);
  std::optional<Role> settled;
  for (const auto* compiled : m_matched) {
    const auto role = compiled->pattern.role;
    if (role == settled) continue;
    const bool taken = role == Role::failure  ? on_failure(*compiled, line)
                       : is_test_result(role) ? on_test_result(*compiled, line)
                                              : on_marker(*compiled, line);
    if (!taken) continue;
    if (role != Role::recover && role != Role::region) settled = role;
    if (m_trace && role != Role::failure) m_trace(line.number, compiled->pattern.id, trace_matched);
  }
}

Line Scanner::match(const Line& whole, std::span<const PatternIndex> suspects) {
  const auto& patterns = m_matcher.patterns();
  const auto match_all = [&](const Line& line) {
    m_matched.clear();
    for (const auto index : suspects) {
      const auto role = patterns[index].role;
      if (!matters(role)) continue;
      const auto& compiled = m_matcher.compiled(index);
      if (compiled.matches(is_tool_output(role) ? line : whole)) m_matched.push_back(&compiled);
    }
  };
  const auto may_match = [&](PatternIndex index) {
    return is_tool_output(patterns[index].role) && matters(patterns[index].role);
  };
  const auto is_the_systems = [](const auto* one) {
    return !is_tool_output(one->pattern.role) && one->pattern.role < Role::alarm;
  };
  m_stream.reset();
  match_all(whole);
  if (std::ranges::none_of(suspects, may_match) || std::ranges::any_of(m_matched, is_the_systems)) return whole;

  const auto means_something = [&](const Line& line) {
    return std::ranges::any_of(suspects,
                               [&](auto index) { return may_match(index) && m_matcher.compiled(index).matches(line); });
  };
  const bool matches_whole = !m_matched.empty() && is_tool_output(m_matched.front()->pattern.role);
  auto part = m_streams.split(whole, matches_whole, std::cref(means_something), [this] { return m_lines.look_back(); });
  m_stream = std::move(part.stream);
  if (m_stream) match_all(part.line);
  return part.line;
}

Reading Scanner::read(const CompiledPattern& compiled, const Line& line) {
  auto running =
      !uses_running_test(compiled.pattern) ? "" : (tests().is_running() ? tests() : m_tests).running_at(line.number);
  return {compiled, line, m_lines.look_back(), std::move(running), m_stream};
}

const TestResults& Scanner::last_to_start() const {
  const auto* last = &m_tests;
  for (const auto& [stream, tests] : m_tests_of_streams) {
    if (stream->is_likely() && tests.started_at() > last->started_at()) last = &tests;
  }
  return *last;
}

bool Scanner::in_reach(const Finding& finding) const {
  return encloses(m_stream, finding.reading.stream());
}

/// Passing tests are most of the lines that a pattern matches, and usually change nothing.
bool Scanner::matters(Role role) const {
  if (role == Role::sign || role == Role::alarm) return !line_is(Role::sign) && !line_is(Role::alarm);
  if (role != Role::test_pass && role != Role::test_skip) return true;
  return m_depth == Depth::everything || m_tests.any_failed() || m_tests.is_running() || !m_tests_of_streams.empty();
}

bool Scanner::line_is(Role role) const {
  return std::ranges::any_of(m_matched, [&](const auto* compiled) { return compiled->pattern.role == role; });
}

bool Scanner::is_muted(const Line& whole) {
  const auto* by = m_muted.by;
  if (by == nullptr) return false;
  const auto own = m_muted.stream && whole.number <= m_muted.until ? m_muted.stream->own_part(whole) : whole;
  if (!own) return false;
  const auto& line = *own;
  const auto text = by->view(line);
  if (m_muted.unconfirmed_step && !text.empty()) {
    // A script can print a header just like the runner's, but only the runner follows it with the script.
    auto name = *std::exchange(m_muted.unconfirmed_step, std::nullopt);
    if (!by->confirm.matches(text) && printable(trim(text), 1000) != name) {
      m_muted = {};
      return false;
    }
    begin_step(std::move(name), by->pattern.role == Role::epilogue);
  }
  if (line.number > m_muted.until || by->until.matches(text)) {
    m_muted = {};
    if (by->pattern.role != Role::mute) m_steps.start_output(line.number + 1);
    return false;
  }
  if (m_trace) m_trace(line.number, by->pattern.id, "muted");
  if (by->pattern.role != Role::mute) return true;
  note_marker(line.number);
  if (m_depth == Depth::everything && by->each.matches(text)) {
    TestResults::record(Role::test_skip, tool_of(by->pattern.id), trim(by->each.groups(text).back()), m_scan.digest);
  }
  return true;
}

void Scanner::begin_step(std::string name, bool epilogue) {
  m_findings.close_all();
  m_retried.clear();
  m_regions.clear();
  m_tests.end_rerun();
  for (auto& [stream, tests] : m_tests_of_streams) tests.end_rerun();
  note_step_tail();
  if (m_depth == Depth::everything) m_stages.begin_step(name, epilogue, m_lines.lines() + 1);
  m_steps.begin(std::move(name), epilogue, m_lines.look_back());
}

bool Scanner::on_marker(const CompiledPattern& compiled, const Line& line) {
  const auto& pattern = compiled.pattern;
  if (pattern.role == Role::test_start) {
    const bool starts = pattern.needs.empty() || read(compiled, line).has_what_it_needs();
    if (starts) tests().start(compiled, line);
    return starts;
  }
  if (pattern.role == Role::sign || pattern.role == Role::alarm) return true;
  const auto behind = m_lines.look_back();
  const Reading marker{compiled, line, behind, {}, m_stream};
  if (!marker.has_what_it_needs()) return false;
  if (pattern.role == Role::stage) {
    m_stages.reach(marker, line.text, name_of_stream(m_stream), tests().any_failed());
    return true;
  }
  if (pattern.role == Role::region) {
    m_regions.mark(marker);
    return true;
  }
  if (pattern.role != Role::step_error) note_marker(line.number);
  if (!pattern.until.empty()) m_muted = {&compiled, line.number + pattern.lines, std::nullopt, m_stream};
  switch (pattern.role) {
    case Role::step:
    case Role::epilogue:
      if (pattern.confirm.empty() || pattern.until.empty()) {
        begin_step(marker.subject(), pattern.role == Role::epilogue);
      } else {
        m_muted.unconfirmed_step = marker.subject();
      }
      break;
    case Role::rerun:
      m_scan.repeated = true;
      if (marker.value("over").empty()) {
        tests().announce_rerun(marker.subject());
      } else {
        tests().cancel_reruns();
      }
      break;
    case Role::recover: recover(marker); break;
    case Role::retries_failed: m_findings.restore(std::exchange(m_retried, {})); break;
    case Role::unreadable:
      if (m_scan.cut.empty()) m_scan.cut = fmt::format("line {} cannot be read: {}", line.number, marker.subject());
      break;
    case Role::stopped: m_scan.stopped_early = ++m_stops > 0; break;
    case Role::went_on:
      m_stops = std::max(m_stops - static_cast<int>(std::strtol(marker.subject().c_str(), nullptr, 10)), 0);
      m_scan.stopped_early = m_stops > 0;
      break;
    case Role::step_error: m_steps.annotate(line.number); break;
    case Role::step_failed:
      m_findings.close_all();
      note_step_tail();
      m_steps.fail(behind);
      break;
    case Role::step_passed:
      set_aside(m_findings.drop(
          0, [&](const Finding& finding) { return finding.step == m_steps.current(); }, "dropped: its step passed"));
      note_step_tail();
      m_steps.pass(behind);
      break;
    case Role::job_failed: m_steps.end_job(Outcome::failed, behind); break;
    case Role::job_passed:
      note_step_tail();
      m_steps.end_job(Outcome::passed, behind);
      break;
    case Role::job_end: m_steps.end_job(Outcome::unstated, behind); break;
    default: break;
  }
  return true;
}

bool Scanner::on_failure(const CompiledPattern& compiled, const Line& line) {
  const auto& pattern = compiled.pattern;
  const auto dropped = [&](std::string_view why, std::string_view by) {
    if (m_trace) m_trace(line.number, pattern.id, fmt::format("dropped: {} {}", why, by));
    return false;
  };
  // A body that runs on past its end must not be able to hide another failed test, or the job's death.
  const bool always_counts =
      pattern.tier == Tier::cause && (pattern.kind == Kind::test || pattern.kind == Kind::timeout);
  if (const auto* owner = m_findings.owner(m_stream); owner != nullptr && !always_counts)
    return dropped("part of", owner->id);
  if (const auto* noise = m_matcher.first_match(Role::noise, line)) return dropped("noise by", noise->pattern.id);

  auto reading = read(compiled, line);
  const bool certain = reading.has_what_it_needs();
  if (!certain && !reading.reads_on()) return dropped("it lacks", join(pattern.needs, ", "));
  if (pattern.tier == Tier::wrapper) note_marker(line.number);
  // A runner gives its reason with the marker that ends the job, which may come after the clean-up.
  const auto step = line_is(Role::step_failed) || line_is(Role::job_failed) ? m_steps.blamed() : m_steps.current();
  if (pattern.tier == Tier::cause && certain && step == m_steps.current()) m_steps.note_cause();
  if (pattern.tier == Tier::cause && pattern.kind == Kind::test && certain) {
    tests().failed(reading.subject(), line_is(Role::rerun));
    if (!uses_running_test(pattern)) tests().stop();
  }
  // Only the end of a step can show more findings to be harmless, so one look for each step is enough.
  if (!m_findings.has_room_for(pattern) && std::exchange(m_cleared_in, m_steps.current()) != m_steps.current()) {
    set_aside(m_findings.drop(
        0, [&](const Finding& finding) { return !m_steps.may_have_failed(finding.step); }, "dropped: its step passed"));
  }
  if (m_findings.has_room_for(pattern)) {
    m_findings.add(std::move(reading), step);
  } else {
    m_scan.cut = fmt::format("more than {} lines name a failure", Findings::max_causes);
  }
  return certain;
}

bool Scanner::on_test_result(const CompiledPattern& compiled, const Line& line) {
  const auto& pattern = compiled.pattern;
  const auto tool = tool_of(pattern.id);
  const auto since = tests().running_since(tool);
  const bool printed_errors = since > 0 && m_findings.last_line() >= since;
  if (printed_errors || m_depth == Depth::everything || tests().any_failed() || pattern.role == Role::test_flaky) {
    const auto result = read(compiled, line);
    if (!result.has_what_it_needs()) return false;
    const auto test = result.subject();
    if (pattern.role == Role::test_flaky) note_marker(line.number);
    if (printed_errors && (test.empty() || same_test(test, tests().running()))) {
      // A test that failed in between may only be running beside this one.
      const auto dropped = m_findings.drop(
          since,
          [&](const Finding& finding) {
            const auto& other = finding.reading.pattern();
            return in_reach(finding) && (other.kind != Kind::test || (!test.empty() && tool_of(other.id) != tool));
          },
          "dropped: printed by a test that did not fail");
      for (const auto& finding : dropped) note_marker(finding.reading.line());
      set_aside(dropped);
    }
    if (pattern.role == Role::test_flaky && !result.value("attempts").empty()) {
      recover_by_attempts(result);
    } else if (pattern.role == Role::test_flaky && test.empty()) {
      recover_earlier_run(result);
    } else if (pattern.role == Role::test_flaky || (pattern.role == Role::test_pass && tests().passed(test))) {
      recover_test(test, line.number);
    }
    if (m_depth == Depth::everything) {
      TestResults::record(pattern.role, tool, test, m_scan.digest);
      if (pattern.role != Role::test_skip) m_stages.pass_test(test, line.number, tests().any_failed());
    }
  }
  if (since > 0) tests().stop();
  return true;
}

void Scanner::on_closed(const Finding& finding) {
  const auto& pattern = finding.reading.pattern();
  if (pattern.tier == Tier::cause && (!pattern.needs.empty() || finding.was_uncertain)) {
    if (finding.step == m_steps.current()) m_steps.note_cause();
    if (pattern.kind == Kind::test) tests_of(finding.reading.stream()).failed(finding.reading.subject());
  }
  if (m_depth == Depth::everything && m_printed.size() < max_printed && pattern.kind != Kind::test) {
    for (const auto& failure : finding.reading.failures(Reading::Quoting::none)) note_printed(failure.signature);
  }
}

void Scanner::note_marker(LineNumber line) {
  if (m_markers.size() >= max_markers) m_markers.pop_front();
  insert_in_order(m_markers, line);
}

void Scanner::note_printed(Hash hash) {
  if (m_printed.size() < max_printed) insert_in_order(m_printed, hash);
}

void Scanner::note_step_tail() {
  if (m_depth != Depth::everything) return;
  auto behind = m_lines.look_back();
  for (int i = 0; i < tail_lines_printed && !behind.done() && behind.last() >= m_steps.first_line(); ++i) {
    const auto line = behind.previous();
    if (!std::ranges::binary_search(m_markers, line.number)) note_printed(line_hash(line));
  }
}

void Scanner::forget_findings() {
  m_findings.drop(0, [](const Finding& finding) { return !finding.open; }, {});
  m_steps.forget_text();
  m_markers.clear();
  m_recovered.clear();
  m_set_aside.clear();
}

std::string_view Scanner::finish_recording() {
  m_lines.finish();
  return lost_text();
}

Scan Scanner::finish() {
  const auto lost = finish_recording();
  m_findings.close_all();
  note_step_tail();
  m_steps.finish(m_lines.look_back());
  m_scan.outcome = m_steps.outcome();
  m_scan.lines = m_lines.lines();
  if (m_steps.failed().size() >= Steps::max_failed_steps) {
    m_scan.cut = fmt::format("{} or more steps report a failure", Steps::max_failed_steps);
  }
  if (!lost.empty()) m_scan.cut = lost;
  if (m_scan.lines == 1 && m_returns_in_first_line > 1) m_scan.cut = "its lines end in CR alone; convert them to LF";
  if (m_depth == Depth::failures && m_scan.outcome == Outcome::passed) return std::move(m_scan);

  if (auto winner = m_rules.winner(m_matcher)) m_scan.rule_match.push_back(std::move(*winner));
  if (m_depth == Depth::everything) {
    m_alarms.finish(m_matcher, m_scan);
    m_stages.finish(m_scan);
  }
  return assemble_scan(std::move(m_scan), {.matcher = m_matcher,
                                           .depth = m_depth,
                                           .may_have_failed = m_may_have_failed,
                                           .trace = m_trace,
                                           .findings = m_findings,
                                           .steps = m_steps,
                                           .tests = last_to_start(),
                                           .markers = m_markers,
                                           .recovered = std::move(m_recovered),
                                           .set_aside = std::move(m_set_aside),
                                           .printed = std::move(m_printed)});
}

Scan scan_text(Matcher& matcher, std::string_view text, Scanner::Options options) {
  Scanner scanner{matcher, std::move(options)};
  scanner.feed(text);
  return scanner.finish();
}

}  // namespace redcause
