#include "verdict/markers.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "scan/extract/identity.hpp"
#include "verdict/accounting/noise.hpp"
#include "verdict/failure_context.hpp"

namespace redcause {
namespace {

std::vector<const Failure*> waved_away(const Scan& scan) {
  std::vector<const Failure*> failures;
  failures.reserve(scan.recovered.size());
  for (const auto& failure : scan.recovered) failures.push_back(&failure);
  for (const auto& candidate : scan.candidates) {
    if (was_called_harmless(candidate, scan)) failures.push_back(&candidate.failure);
  }
  return failures;
}

Hash name_of_failure(const Failure& failure) {
  return failure.kind == Kind::test && !failure.subject.empty() ? test_key(failure.subject) : failure.signature;
}

}  // namespace

bool was_called_harmless(const Candidate& candidate, const Scan& scan) {
  return is_worth_doubting(candidate.failure.kind) &&
         std::ranges::count(scan.endings, candidate.step, &Ending::step) == 0;
}

std::string doubt_markers(RunContext& context, const Scan& scan, const Verdict& verdict) {
  const auto& tested = context.tested;
  if (tested.facts.lane == Lane::trunk) return {};
  std::set<Hash> seen;
  for (const auto& judged : verdict.failures) seen.insert(name_of_failure(judged.failure));
  Noise noise{context.history, tested.facts};
  for (const auto* failure : waved_away(scan)) {
    if (!seen.insert(name_of_failure(*failure)).second) continue;
    auto identified = *failure;
    identify(identified, identified.excerpt.text);
    FailureContext waved{context, identified, failure_key(identified, tested.run.repo, false)};
    const bool is_unrelated = tested.files && !waved.close;
    if (is_unrelated || noise(failure->signature) || noise(set_aside_hash(*failure))) continue;
    if (!waved.occurrences().others.empty()) continue;
    return fmt::format("only the job's own output says that {} on line {} was harmless, and no other run has had it",
                       backticked(printable(failure->subject.empty() ? failure->text : failure->subject, 200)),
                       failure->line);
  }
  return {};
}

}  // namespace redcause
