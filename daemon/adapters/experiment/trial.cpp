#include "adapters/experiment/trial.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "scan/extract/scanner.hpp"
#include "scan/extract/select.hpp"

namespace redcause {
namespace {

bool is_built_before_tests(const Failure& failure) {
  return failure.kind == Kind::compile || failure.kind == Kind::link || failure.kind == Kind::dependency;
}

bool replays_old_results(std::string_view log) {
  static const RE2 replay{
      R"((?m)\(cached\)|:\w*[tT]est\w* (?:UP-TO-DATE|FROM-CACHE)|cache hit, replaying|\[local cache\])", RE2::Latin1};
  return RE2::PartialMatch(log, replay);
}

/// For runners that no pattern knows: a line with the test's name and a word for a pass.
bool has_passing_line(std::string_view log, std::string_view test) {
  static const RE2 pass{R"((?i)\b(?:ok|pass(?:ed)?|success)\b|\xE2\x9C[\x93\x94])", RE2::Latin1};
  static const RE2 no_pass{R"((?i)\b(?:not ok|x?fail\w*|skip\w*|todo|pending|ignored|cached)\b)", RE2::Latin1};
  const auto parts = name_parts(test);
  const auto name = parts.empty() ? test : parts.back();
  const auto is_in_name = [&](std::size_t at) { return at < log.size() && (is_alnum(log[at]) || log[at] == '_'); };
  bool found = false;
  for (auto at = log.find(name); at != std::string_view::npos; at = log.find(name, at + name.size())) {
    if (is_in_name(at - 1) || is_in_name(at + name.size())) continue;
    const auto start = log.rfind('\n', at) + 1;
    const auto end = at + name.size();
    const auto around =
        std::string{log.substr(start, at - start)} + ' ' + std::string{log.substr(end, log.find('\n', end) - end)};
    if (RE2::PartialMatch(around, no_pass)) return false;
    found = found || RE2::PartialMatch(around, pass);
  }
  return found;
}

}  // namespace

bool is_test(const Failure& failure) {
  return !failure.subject.empty() && failure.subject != failure.file &&
         (failure.kind == Kind::test || failure.kind == Kind::crash);
}

bool same_subject(const Failure& a, const Failure& b) {
  if (a.nameless || b.nameless) return a.nameless && b.nameless;
  return a.signature == b.signature || (is_test(a) && is_test(b) && same_test(a.subject, b.subject));
}

Trial::Trial(Matcher& matcher, const ProcessResult& result) : passed{result.passed}, took{result.took} {
  scan = scan_text(matcher, result.output,
                   {.may_have_failed = !passed, .recorder = [this](std::string_view lines) { log += lines; }});
  if (!passed) failures = select_failures(scan, result.timed_out ? Ended::timed_out : Ended::failed);
  if (result.timed_out) doubt = "was stopped at its time limit; raise that with `--max-seconds`";
  if (result.cut || !scan.cut.empty()) doubt = "printed more than can be compared";
}

TrialOutcome Trial::outcome(const Failure& failure) const {
  const auto is_same = [&](const Failure& other) {
    return !other.nameless && other.signature == failure.signature && other.details == failure.details;
  };
  if (std::ranges::any_of(failures, is_same)) return TrialOutcome::same;
  if (std::ranges::any_of(failures, [&](const Failure& other) { return same_subject(failure, other); })) {
    return TrialOutcome::other_details;
  }
  if (is_test(failure)) {
    if (std::ranges::binary_search(scan.digest.skipped, test_key(failure.subject))) return TrialOutcome::unreached;
    if (names_as_passed(failure.subject)) return TrialOutcome::passed;
  }
  return passed || went_past(failure) ? TrialOutcome::absent : TrialOutcome::unreached;
}

bool Trial::names_as_passed(std::string_view test) const {
  return (std::ranges::binary_search(scan.digest.passed, test_key(test)) || has_passing_line(log, test)) &&
         !replays_old_results(log);
}

bool Trial::went_past(const Failure& failure) const {
  if (is_built_before_tests(failure) && std::ranges::any_of(failures, is_test)) return true;
  const auto is_of_same_tool = [&](const Failure& other) {
    return other.kind == failure.kind && tool_of(other.pattern) == tool_of(failure.pattern);
  };
  return !scan.stopped_early && std::ranges::none_of(failures, &Failure::stops) &&
         std::ranges::any_of(failures, is_of_same_tool);
}

}  // namespace redcause
