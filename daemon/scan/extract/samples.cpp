#include "scan/extract/samples.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "scan/extract/scanner.hpp"
#include "scan/extract/select.hpp"
#include "scan/match/literals.hpp"

namespace redcause {
namespace {

/// The roles that the scanner applies without a trace are tried on their own.
std::vector<Reading> readings_alone(Matcher& matcher, const Pattern& pattern, const std::string& log) {
  const auto& compiled = matcher.compiled(static_cast<PatternIndex>(&pattern - matcher.patterns().patterns().data()));
  std::vector<Reading> readings;
  for (LookBack behind{log, std::ranges::count(log, '\n')}; !behind.done();) {
    const auto line = behind.previous();
    if (compiled.matches(line)) readings.emplace_back(compiled, line, behind);
  }
  std::ranges::reverse(readings);
  return readings;
}

std::string failure_problem(const Sample& sample, const Scan& scan) {
  std::string found;
  auto candidates = scan.candidates;
  for (const auto& ending : scan.endings) std::ranges::copy(ending.fallbacks, std::back_inserter(candidates));
  for (const auto& candidate : candidates) {
    const auto& failure = candidate.failure;
    if ((sample.subject.empty() || failure.subject == sample.subject) &&
        (sample.message.empty() || failure.message == sample.message) &&
        (sample.line == 0 || failure.line == sample.line)) {
      return {};
    }
    found += fmt::format("\n  found on line {} by {}: subject \"{}\", message \"{}\"", failure.line, failure.pattern,
                         failure.subject, failure.message);
  }
  return "no failure has the line, subject and message given" + found;
}

std::string selection_problem(const std::vector<std::string>& wanted, const Scan& scan) {
  const auto failures = select_failures(scan, Ended::unknown);
  const auto names = [](const std::string& name, const Failure& failure) {
    return has(failure.subject, name) || has(failure.message, name) || has(failure.text, name);
  };
  if (std::ranges::equal(wanted, failures, names)) return {};
  std::string problem = fmt::format("expected the failures [{}]", join(wanted, ", "));
  for (const auto& failure : failures) problem += fmt::format("\n  found by {}: {}", failure.pattern, failure.text);
  return problem;
}

std::string problem_with(const Sample& sample, const Pattern& pattern, Matcher& matcher) {
  const auto log = sample.log.ends_with('\n') ? sample.log : sample.log + '\n';
  bool matched = false;
  std::string notes;
  std::string redacted;
  const auto scan = scan_text(matcher, log,
                              {.recorder = [&](std::string_view text) { redacted += text; },
                               .trace =
                                   [&](LineNumber line, std::string_view id, std::string_view what) {
                                     matched = matched || (id == pattern.id && what == trace_matched);
                                     notes += fmt::format("\n  line {}: {} {}", line, id, what);
                                   }});
  const auto alone = readings_alone(matcher, pattern, log);
  if (pattern.role == Role::secret || (pattern.role >= Role::alarm && pattern.role <= Role::noise))
    matched = !alone.empty();
  // A name matches whatever its value is, so what counts is whether anything was hidden.
  if (pattern.role == Role::secret)
    matched = matched && std::ranges::count(redacted, '*') > std::ranges::count(log, '*');
  if (matched != sample.matches) return (matched ? "it matches" : "it does not match") + notes;

  std::string problem;
  if (!sample.matches) {
    // Nothing more to compare.
  } else if (pattern.is_failure()) {
    if (sample.line > 0 || !sample.subject.empty() || !sample.message.empty()) problem = failure_problem(sample, scan);
  } else if (pattern.role == Role::secret) {
    if (!sample.subject.empty() && has(redacted, sample.subject)) problem = "the secret is left in: " + redacted;
  } else if (!sample.subject.empty() && !alone.empty() && !has(pattern.subject, "{running}") &&
             alone.front().subject() != sample.subject) {
    problem = fmt::format("the subject is \"{}\"", alone.front().subject());
  }
  return problem.empty() && sample.failures ? selection_problem(*sample.failures, scan) : problem;
}

}  // namespace

std::vector<std::string> check_samples(const Library& library) {
  Matcher matcher{std::make_shared<PatternSet>(library.patterns)};
  std::vector<std::string> problems;
  for (const auto& sample : library.samples) {
    const auto& pattern = *std::ranges::find(matcher.patterns().patterns(), sample.pattern, &Pattern::id);
    if (const auto problem = problem_with(sample, pattern, matcher); !problem.empty()) {
      problems.push_back(fmt::format("{}: a sample of \"{}\": {}", sample.place, sample.pattern, problem));
    }
  }
  return problems;
}

std::vector<std::string> slow_patterns(const Library& library) {
  std::vector<std::string> messages;
  for (const auto& pattern : library.patterns) {
    if (pattern.role == Role::noise || pattern.role == Role::fallback ||
        (pattern.role == Role::sign && pattern.priority <= 0))
      continue;
    const auto literals = required_literals(pattern.regex);
    const auto shortest = std::ranges::min_element(literals, {}, [](const Literal& one) { return one.text.size(); });
    if (shortest == literals.end()) {
      messages.push_back(fmt::format("{}: \"{}\" is slow: it needs no fixed text, so it is tried on every line",
                                     pattern.place, pattern.id));
    } else if (shortest->text.size() < 3) {
      messages.push_back(fmt::format(R"({}: "{}" is slow: it is tried on every line that holds "{}")", pattern.place,
                                     pattern.id, printable(shortest->text)));
    }
  }
  return messages;
}

}  // namespace redcause
