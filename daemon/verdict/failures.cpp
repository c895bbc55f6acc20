#include "verdict/failures.hpp"

#include "scan/extract/identity.hpp"
#include "scan/extract/select.hpp"
#include "scan/extract/signature.hpp"
#include "verdict/accounting/noise.hpp"
#include "verdict/indexed_run.hpp"

namespace redcause {
namespace {

/// Replaces the opaque failures with "the runner was lost". Only the forge's report is trusted for that, not the job's.
void blame_lost_runner(std::vector<Failure>& failures) {
  std::erase_if(failures, [](const Failure& failure) { return failure.kind == Kind::opaque; });
  Failure lost{.kind = Kind::infra, .message = "The runner was lost.", .transient = true, .stops = true};
  sign(lost);
  identify(lost, {});
  failures.push_back(std::move(lost));
}

}  // namespace

std::vector<Failure> failures_of(const StoredRun& stored, const Scan& scan, History& history) {
  const auto& run = stored.run;
  if (!run.failed()) return {};
  Noise noise{history, stored.facts};
  auto failures = select_failures(scan, run.conclusion == Conclusion::timed_out ? Ended::timed_out : Ended::failed,
                                  std::ref(noise), [&](Hash hash) { return noise.ever_printed(hash); });
  if (run.lost && run.conclusion == Conclusion::failure && stored.facts.trusted()) blame_lost_runner(failures);
  for (auto& failure : failures) {
    if (!run.step.empty() && scan.endings.size() <= 1) failure.step = run.step;
  }
  return failures;
}

std::vector<FailureKey> failure_keys(const std::vector<Failure>& failures, std::string_view repo, const Scan& scan) {
  std::vector<FailureKey> failure_keys;
  failure_keys.reserve(failures.size());
  for (const auto& failure : failures)
    failure_keys.push_back(failure_key(failure, repo, scan.stopped_early || !scan.cut.empty()));
  return failure_keys;
}

}  // namespace redcause
