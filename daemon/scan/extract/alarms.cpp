#include "scan/extract/alarms.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "scan/extract/guesses.hpp"
#include "scan/extract/signature.hpp"
#include "scan/extract/totals.hpp"
#include "scan/extract/values.hpp"

namespace redcause {
namespace {

constexpr std::size_t max_text = 300;
/// How many alarms keep their text, at the start of the list and again at its end.
constexpr std::size_t texts_kept = 200;
constexpr std::size_t max_printed = 2 * Alarms::max_alarms;
constexpr std::size_t max_streams = 1000;

/// What the patterns that match a line make of it.
struct Meaning {
  bool sign = false;
  bool alarm = false;
  bool echo = false;
  bool transient = false;      ///< Trouble that a retry may cure, which would be excused by itself.
  bool cause = false;          ///< A tool that patterns know names what is wrong.
  bool like_a_result = false;  ///< It is that, or looks like some runner's mark of a failed test.
  bool starts = false, passes = false, fails = false;  ///< A test does.
  bool interrupts = false;                             ///< Whatever test was running is over.
  bool begins_step = false, ends_step = false;

  void add(const Pattern& pattern) {
    switch (pattern.role) {
      case Role::sign: sign = true; break;
      case Role::alarm:
        alarm = true;
        like_a_result = like_a_result || pattern.kind == Kind::test;
        break;
      case Role::failure: add_failure(pattern); break;
      case Role::test_start: starts = true; break;
      case Role::test_pass:
      case Role::test_skip:
      case Role::test_flaky: passes = true; break;
      case Role::stage: (pattern.kind == Kind::test ? passes : interrupts) = true; break;
      case Role::step_failed: ends_step = echo = true; break;
      case Role::job_failed: begins_step = echo = true; break;
      case Role::step:
      case Role::epilogue:
      case Role::step_passed:
      case Role::job_passed:
      case Role::job_end: begins_step = true; break;
      default: break;
    }
  }

  void add_failure(const Pattern& pattern) {
    // A pattern that needs more than its first line may start on a harmless one.
    alarm = alarm || (pattern.tier != Tier::wrapper && pattern.needs.empty() && pattern.each.empty());
    echo = echo || pattern.tier == Tier::wrapper;
    transient = transient || pattern.transient;
    cause = cause || pattern.tier == Tier::cause;
    fails = fails || (pattern.tier == Tier::cause && pattern.kind == Kind::test);
    like_a_result = like_a_result || cause || pattern.kind == Kind::test;
  }
};

/// Stack frames, advice and summaries, which the signs with a negative weight describe.
bool is_consequence(Matcher& matcher, const Line& line) {
  const auto [first, end] = matcher.patterns().with_role(Role::sign);
  for (auto index = first; index < end; ++index) {
    if (matcher.patterns()[index].priority < 0 && matcher.compiled(index).matches(line)) return true;
  }
  return false;
}

/// Another program may write into the middle of a runner's row of dots.
std::string_view without_progress(std::string_view text) {
  const auto dot = text.substr(0, text.find_first_not_of(".FESsx*")).rfind('.');
  return dot == std::string_view::npos || text.substr(dot).starts_with("./") ? text : text.substr(dot + 1);
}

/// Some runners give a test's duration only when it was slow enough.
std::string_view without_duration(std::string_view text) {
  thread_local const Regex duration{R"( \([\d.]+ ?m?s\)$)"};
  return text.ends_with("s)") && duration.matches(text) ? text.substr(0, text.rfind(" (")) : text;
}

}  // namespace

Hash echo_hash(std::string_view text) {
  thread_local const Regex exit_status{R"((?i)^(.*?\b(?:exit(?:ed)?|with status|non-zero)\b))"};
  const auto groups = exit_status.groups(text);
  return hash_of(masked(groups.empty() ? text : groups[1]), hash_of("echo"));
}

std::optional<ValueHashes> value_hashes(const Alarm& alarm) {
  const auto values = values_in(alarm.text);
  if (values.empty()) return std::nullopt;
  const auto any = hash_of("values", alarm.hash);
  return ValueHashes{any, hash_of(values, any)};
}

void mark_reports(Scan& scan) {
  if (scan.alarms.empty()) return;
  std::unordered_set<LineNumber> lines;
  for (const auto& candidate : scan.candidates) {
    if (candidate.failure.tier != Tier::cause || candidate.yielded) continue;
    std::string_view rest = candidate.failure.excerpt.text;
    for (auto line = candidate.failure.excerpt.first; !rest.empty(); ++line) {
      const auto length = std::min(rest.find('\n'), rest.size());
      // In a stream's excerpt, an empty line stands for another stream's.
      if (length > 0) lines.insert(line);
      rest.remove_prefix(std::min(length + 1, rest.size()));
    }
  }
  for (auto& alarm : scan.alarms) {
    alarm.echo = alarm.echo || (lines.contains(alarm.line) && (alarm.last == 0 || lines.contains(alarm.last)));
    if (const auto hashes = alarm.echo ? std::nullopt : value_hashes(alarm)) {
      scan.digest.printed.insert(scan.digest.printed.end(), {hashes->any, hashes->exact});
    }
  }
}

void Alarms::take(const Line& line, std::string_view own_text, std::string_view stream, Matched matched) {
  Meaning is;
  for (const auto* compiled : matched) is.add(compiled->pattern);
  if (is.begins_step) m_failed_step = -1;
  // The wrapper's markers say nothing of what failed, and trunk's log may have come by another way.
  if ((is.sign || is.alarm) && !line.text.starts_with("##[redcause] step")) {
    auto hash = line_hash(line);
    note_printed(hash);
    if (const auto bare = without_duration(without_progress(line.text)); bare.size() < line.text.size()) {
      hash = line_hash({line.number, bare, bare});
      note_printed(hash);
    }
    // An unknown runner may tell its tests apart only by their numbers.
    if (const auto values = is.like_a_result && !is.cause ? values_in(own_text) : ""; !values.empty()) {
      hash = hash_of(values, hash);
      note_printed(hash);
    }
    if (is.alarm && !is.transient && m_keeps_lines && (is.fails || !(is.passes || is.starts))) {
      // Output may reach the log after the marker of its step's failure.
      const auto step = m_failed_step >= 0 ? m_failed_step : m_steps.current();
      if (const auto totals = totals_in(own_text); !totals || totals->failures > 0) {
        add({line.number, hash, totals ? totals->failures : 0, step, is.echo, is.like_a_result}, line.tagged);
      }
    }
  }
  if (is.ends_step && !is.begins_step && m_failed_step < 0) m_failed_step = m_steps.current();
  if (!m_keeps_lines || !(is.starts || is.passes || is.like_a_result || is.interrupts)) return;

  if (m_quiet.size() >= max_streams) m_quiet.clear();
  auto& quiet = m_quiet[hash_of(stream)];
  if (is.passes && !is.fails) {
    if (quiet.since > 0 && quiet.step == m_steps.current()) forget_output(quiet, line.number, stream);
    quiet = {is.interrupts ? 0 : line.number, m_steps.current(), false};
  } else if (is.starts && !is.fails) {
    quiet = {line.number, m_steps.current(), true};
  } else if (is.fails || !quiet.started) {
    quiet = {};
  }
}

void Alarms::note_printed(Hash hash) {
  if (m_printed.size() < max_printed) m_printed.insert(hash);
}

void Alarms::add(Seen seen, std::string_view text) {
  const auto step = seen.step;
  if (!m_overflowed.empty() && m_overflowed.back() == step) return;
  m_seen.push_back(seen);
  m_texts.try_emplace(seen.hash, without_progress(text).substr(0, max_text + 1));
  if (m_seen.size() < 3 * max_alarms && m_texts.size() < 2 * max_alarms) return;
  thin_out([&](int other) { return m_steps.may_have_failed(other); });
  if (m_texts.size() <= max_alarms && m_seen.size() <= 2 * max_alarms) return;
  m_overflowed.push_back(step);
  thin_out([&](int other) { return other != step; });
}

template <class Harmless>
void Alarms::forget_if(LineNumber first, LineNumber last, std::string_view stream, Harmless harmless) {
  const auto from = std::ranges::lower_bound(m_seen, first, {}, &Seen::line);
  const auto to = std::ranges::upper_bound(from, m_seen.end(), last, {}, &Seen::line);
  const auto goes = [&](const Seen& seen) { return harmless(seen) && has(m_texts.at(seen.hash), stream); };
  m_seen.erase(std::remove_if(from, to, goes), to);
}

void Alarms::forget(LineNumber first, LineNumber last, std::string_view stream) {
  forget_if(first, last, stream, [](const Seen&) { return true; });
}

void Alarms::forget_output(const Quiet& quiet, LineNumber last, std::string_view stream) {
  // Between two passes there may also be a failed test, in a form that no pattern knows.
  forget_if(quiet.since, last, stream, [&](const Seen& seen) { return quiet.started || !seen.like_a_result; });
}

template <class Counts>
void Alarms::thin_out(Counts counts) {
  std::erase_if(m_seen, [&](const Seen& seen) { return !counts(seen.step); });
  std::unordered_map<Hash, std::pair<LineNumber, LineNumber>> ends;
  const auto key = [](const Seen& seen) { return hash_of(seen.counts, hash_of(seen.step, seen.hash)); };
  for (const auto& seen : m_seen) ends.try_emplace(key(seen), seen.line, 0).first->second.second = seen.line;
  std::unordered_map<Hash, std::string> texts;
  std::erase_if(m_seen, [&](const Seen& seen) {
    if (auto text = m_texts.extract(seen.hash)) texts.insert(std::move(text));
    auto& [first, last] = ends.at(key(seen));
    // A line that a carriage return overwrote may have had the alarm many times.
    return seen.line != std::exchange(first, 0) && (seen.line != last || std::exchange(last, 0) == 0);
  });
  m_texts = std::move(texts);
}

void Alarms::finish(Matcher& matcher, Scan& scan) {
  const auto failed = [&](int step) { return std::ranges::count(m_steps.failed(), step, &Steps::Tail::step) > 0; };
  scan.more_alarms = std::ranges::any_of(m_overflowed, failed);
  thin_out(failed);
  std::map<std::pair<Hash, std::int64_t>, std::size_t> places;
  for (const auto& seen : m_seen) {
    if (const auto place = places.find({seen.hash, seen.counts}); place != places.end()) {
      scan.alarms[place->second].last = seen.line;
      continue;
    }
    const auto line = clean_line(seen.line, m_texts.at(seen.hash));
    if (matcher.first_match(Role::noise, line) != nullptr) continue;
    if (scan.alarms.size() == max_alarms) {
      scan.more_alarms = true;
      break;
    }
    places.emplace(std::pair{seen.hash, seen.counts}, scan.alarms.size());
    scan.alarms.push_back({.line = seen.line,
                           .hash = seen.hash,
                           .counts = seen.counts,
                           .echo = seen.echo || (!seen.like_a_result && is_consequence(matcher, line)),
                           .text = printable(trim(line.text), max_text)});
    if (scan.alarms.back().echo) scan.digest.printed.push_back(echo_hash(scan.alarms.back().text));
    if (seen.counts > 0) scan.digest.printed.push_back(count_hash(seen.counts));
  }
  for (auto at = texts_kept; at + texts_kept < scan.alarms.size(); ++at) scan.alarms[at].text.clear();
  scan.digest.printed.insert(scan.digest.printed.end(), m_printed.begin(), m_printed.end());
}

}  // namespace redcause
