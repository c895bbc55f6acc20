#include "scan/extract/select.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "scan/extract/identity.hpp"
#include "scan/extract/ranking.hpp"
#include "scan/extract/shared_cause.hpp"
#include "scan/extract/signature.hpp"
#include "scan/extract/step_selection.hpp"
#include "scan/extract/totals.hpp"

namespace redcause {
namespace {

/// Causes in steps that did not fail themselves, for a step that only checks their results.
void add_earlier_causes(const Scan& scan, const IsNoise& is_noise, std::vector<Failure>& to) {
  for (const auto& candidate : scan.candidates) {
    const auto& failure = candidate.failure;
    if (candidate.step < scan.endings.front().step && is_about_the_code(failure.kind) && !candidate.yielded &&
        !(is_noise && is_noise(failure.signature))) {
      to.push_back(failure);
    }
  }
}

void add_timeout(const Scan& scan, std::vector<Failure>& failures) {
  if (std::ranges::count(failures, Kind::timeout, &Failure::kind) > 0) return;
  auto timeout = without_a_line(Kind::timeout, "The job ran out of time.");
  if (const auto guess = std::ranges::find(failures, Kind::opaque, &Failure::kind); guess != failures.end()) {
    timeout.line = guess->line;
    timeout.text = guess->text;
    timeout.excerpt = guess->excerpt;
    timeout.step = guess->step;
    failures.erase(guess);
  }
  timeout.subject = scan.running;
  timeout.nameless = timeout.subject.empty();
  sign(timeout);
  identify(timeout, {});
  failures.push_back(std::move(timeout));
}

/// A line such as "2 failed" tells no failure from another.
void discount_summaries(std::vector<Failure>& failures) {
  const auto is_summary = [](const Failure& failure) {
    return failure.subject.empty() && failure.tier != Tier::cause && totals_in(failure.text);
  };
  if (!std::ranges::all_of(failures, is_summary)) {
    std::erase_if(failures, is_summary);
    return;
  }
  for (auto& failure : failures) failure.nameless = true;
}

/// One for each signature, and none but the first on the line that a rule matched.
std::vector<Failure> distinct(std::vector<Failure> failures, LineNumber rule_line) {
  std::vector<Failure> kept;
  std::map<Hash, std::size_t> places;
  std::set<Hash> details;
  for (auto& failure : failures) {
    if (failure.line == rule_line && !kept.empty()) continue;
    identify(failure, failure.excerpt.text);
    const bool has_new_details = details.insert(failure.details).second;
    if (const auto [place, added] = places.try_emplace(failure.signature, kept.size()); added) {
      kept.push_back(std::move(failure));
    } else if (has_new_details) {
      kept[place->second].details = both_details(kept[place->second].details, failure.details);
    }
  }
  return kept;
}

}  // namespace

bool breaks_off(const Scan& scan, int step, LineNumber last) {
  return scan.outcome == Outcome::unstated && step > 0 && last == scan.lines;
}

std::vector<Failure> find_failures(const Scan& scan, Ended ended, const IsNoise& is_noise, const Trace& trace) {
  if (ended == Ended::unknown && scan.outcome == Outcome::passed) return {};
  const bool failed = ended != Ended::unknown || scan.outcome == Outcome::failed;
  auto failures = scan.rule_match;
  std::vector<Failure> guesses;
  for (const auto& ending : scan.endings) {
    const bool may_guess = failed && scan.lines > 0 && (scan.rule_match.empty() || scan.endings.size() > 1);
    const auto guessing = may_guess                                               ? Guessing::anything
                          : !failed && breaks_off(scan, ending.step, ending.last) ? Guessing::last_shapes
                                                                                  : Guessing::none;
    for (auto& failure : StepSelection{scan, ending, guessing, is_noise, trace}.failures()) {
      failure.step = ending.name;
      (failure.kind == Kind::opaque ? guesses : failures).push_back(std::move(failure));
    }
  }
  if (failures.empty() && !scan.endings.empty()) add_earlier_causes(scan, is_noise, failures);
  failures.insert(failures.end(), guesses.begin(), guesses.end());
  discount_summaries(failures);
  if (ended == Ended::timed_out) add_timeout(scan, failures);
  if (failures.empty() && failed) failures.push_back(without_a_line(Kind::opaque, "The job has no log."));

  failures = distinct(std::move(failures), scan.rule_match.empty() ? -1 : scan.rule_match.front().line);
  join_shared_causes(failures);
  return failures;
}

std::vector<Failure> select_failures(const Scan& scan, Ended ended, const IsNoise& is_noise,
                                     const IsNoise& seen_in_green) {
  auto failures = find_failures(scan, ended, is_noise);
  if (failures.size() < 2) return failures;
  std::vector<Failure> ranked;
  ranked.reserve(failures.size());
  for (auto& group : rank_failures(scan, std::move(failures), seen_in_green ? seen_in_green : is_noise)) {
    std::ranges::move(group.failures, std::back_inserter(ranked));
  }
  return ranked;
}

}  // namespace redcause
