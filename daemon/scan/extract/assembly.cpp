#include "scan/extract/assembly.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "model/set_aside.hpp"
#include "scan/extract/alarms.hpp"
#include "scan/extract/guesses.hpp"
#include "scan/extract/merge.hpp"
#include "scan/extract/select.hpp"
#include "scan/extract/signature.hpp"
#include "scan/extract/units.hpp"

namespace redcause {
namespace {

/// An error that was forgotten further than this from its step's end did not end the step.
constexpr LineNumber forgotten_safely = 1000;

/// Gives a nameless timeout the name of a test that started just after it. The runner's unfinished line with that name
/// may reach the log only after the lines that say it was stopped.
void name_hangs(std::vector<Candidate>& candidates, const TestResults& tests) {
  constexpr LineNumber max_delay = 6;
  for (auto& candidate : candidates) {
    auto& failure = candidate.failure;
    const auto delay = tests.started_at() - failure.line;
    if (failure.kind != Kind::timeout || !failure.subject.empty() || delay <= 0 || delay > max_delay) continue;
    failure.subject = tests.running();
    failure.nameless = failure.subject.empty();
    sign(failure);
  }
}

/// A shell's line about a fatal signal names nothing by itself. After a crash report in the same step it no longer
/// counts as nameless, and straight after that report it is only a wrapper, not a second failure.
void name_signals(std::vector<Candidate>& candidates) {
  constexpr LineNumber max_lines_between = 15;
  int crashed_in = -1;
  LineNumber report_end = 0;
  for (auto& candidate : candidates) {
    auto& failure = candidate.failure;
    if (failure.kind != Kind::crash) continue;
    if (failure.nameless) {
      failure.nameless = std::exchange(crashed_in, -1) != candidate.step;
      if (!failure.nameless && failure.line - report_end <= max_lines_between) failure.tier = Tier::wrapper;
    } else if (failure.tier == Tier::cause) {
      crashed_in = candidate.step;
      report_end = candidate.body_end;
    }
  }
}

bool shows_repeats(const Findings& findings) {
  // Several patterns may read one line.
  std::map<std::string, LineNumber> first_lines;
  return std::ranges::any_of(findings.all(), [&](const Findings::Finding& finding) {
    const auto& reading = finding.reading;
    if (!reading.value("reruns").empty()) return true;
    const auto line = reading.line();
    return !reading.value("result").empty() && first_lines.try_emplace(reading.subject(), line).first->second != line;
  });
}

std::vector<Candidate> candidates_of(Notes& notes, Scan& scan) {
  std::vector<Candidate> all;
  all.reserve(notes.findings.all().size());
  for (const auto& finding : notes.findings.all()) {
    const auto& pattern = finding.reading.pattern();
    const bool step_failed = std::ranges::count(notes.steps.failed(), finding.step, &Steps::Tail::step) > 0;
    // A job may run its tests in one step and fail for them in a later one.
    if (step_failed || (pattern.tier == Tier::cause && pattern.kind != Kind::infra)) {
      add_candidates(finding, all);
    } else if (notes.trace) {
      notes.trace(finding.reading.line(), pattern.id, "dropped: its step did not fail");
    }
  }
  name_hangs(all, notes.tests);
  name_signals(all);
  const Units units{notes.findings};
  units.qualify(all);
  units.qualify(notes.recovered);
  for (const auto& tail : notes.steps.failed()) {
    auto missing = units.account_for(tail.step, all, notes.recovered);
    if (scan.cut.empty()) scan.cut = std::move(missing);
  }
  std::map<int, LineNumber> last_mention;
  for (const auto& one : all) {
    auto& last = last_mention[one.step];
    if (one.failure.tier == Tier::cause) last = std::max({last, one.failure.line, one.first_seen});
  }
  all = merge_mentions(std::move(all), notes.trace);
  // The causes of a step make one report, which reaches as far as the last line that names any of them.
  for (auto& one : all) {
    if (one.failure.tier == Tier::cause && !one.yielded) one.body_end = last_mention[one.step];
  }
  return all;
}

/// A failure that is not on the list would be excused along with those that are.
void note_missing_failures(const Notes& notes, const Steps::Tail& tail, Scan& scan) {
  auto causes = scan.recovered.size();
  std::size_t symptoms = 0;
  LineNumber last_cause = 0;
  for (const auto& candidate : scan.candidates) {
    if (candidate.step != tail.step) continue;
    causes += candidate.failure.tier == Tier::cause && candidate.failure.kind != Kind::infra ? 1 : 0;
    if (candidate.failure.tier == Tier::cause) last_cause = std::max(last_cause, candidate.failure.line);
    symptoms += candidate.failure.tier == Tier::symptom && candidate.failure.kind == Kind::test ? 1 : 0;
  }
  const auto forgotten = notes.findings.crowded_out(tail.step);
  if (causes == 0 && forgotten > 0 && tail.last - forgotten <= forgotten_safely) {
    scan.cut = fmt::format("a step ends with more than {} errors", Findings::max_symptoms_per_step);
  }
  const auto unended = notes.tests.awaited_since();
  if (last_cause > 0 && last_cause < unended && unended <= tail.last && scan.cut.empty()) {
    scan.cut = fmt::format("the test that starts on line {} neither passes nor names a failure", unended);
  }
  const auto named = causes > 0 ? causes : symptoms;
  for (const auto& finding : notes.findings.all()) {
    const auto counted = finding.step == tail.step ? finding.reading.count() : 0;
    if (named > 0 && counted > named && scan.cut.empty()) {
      scan.cut = fmt::format("line {} counts {} failures, and only {} could be told apart", finding.reading.line(),
                             counted, named);
    }
  }
}

}  // namespace

void add_candidates(const Findings::Finding& finding, std::vector<Candidate>& to) {
  for (auto& failure : finding.reading.failures()) {
    const auto first_seen = finding.reading.pattern().each.empty() ? finding.reading.line() : failure.line;
    to.push_back({std::move(failure), finding.step, finding.reading.pattern().priority, finding.yielded, first_seen,
                  finding.reading.last()});
  }
}

Scan assemble_scan(Scan scan, Notes notes) {
  scan.running = notes.tests.running_at(notes.steps.failed().back().last);
  scan.candidates = candidates_of(notes, scan);
  scan.repeated = scan.repeated || (notes.depth == Depth::everything && shows_repeats(notes.findings));
  for (auto& candidate : merge_mentions(std::move(notes.recovered))) {
    scan.recovered.push_back(std::move(candidate.failure));
  }
  // Where no guess can be reported, the last lines only serve to weigh what patterns found.
  const bool may_guess =
      notes.depth == Depth::everything ||
      (scan.outcome == Outcome::failed && (scan.rule_match.empty() || notes.steps.failed().size() > 1));
  for (const auto& tail : notes.steps.failed()) {
    note_missing_failures(notes, tail, scan);
    const bool with_fallbacks = may_guess || breaks_off(scan, tail.step, tail.last);
    const bool needed = with_fallbacks || std::ranges::count(scan.candidates, tail.step, &Candidate::step) > 0;
    // Judging may yet find a step's candidates to be noise, and then needs all of its guesses.
    auto scope = notes.depth == Depth::everything ? TailScope{} : scope_beyond(scan.candidates, tail);
    if (!with_fallbacks) scope.least_priority = TailScope::none;
    scan.endings.push_back(notes.may_have_failed && needed
                               ? ending_with_guesses(tail, notes.matcher, notes.markers, scope, notes.trace)
                               : Ending{.step = tail.step, .name = tail.name, .last = tail.last});
  }

  mark_reports(scan);
  auto& digest = scan.digest;
  digest.printed.insert(digest.printed.end(), notes.printed.begin(), notes.printed.end());
  for (const auto& candidate : scan.candidates) digest.printed.push_back(candidate.failure.signature);
  for (auto& candidate : merge_mentions(std::move(notes.set_aside))) {
    digest.printed.push_back(set_aside_hash(candidate.failure));
    candidate.failure.excerpt = {};
    if (notes.may_have_failed)
      scan.candidates.push_back({.failure = std::move(candidate.failure), .step = set_aside_step, .yielded = true});
  }
  digest.normalise();
  return scan;
}

}  // namespace redcause
