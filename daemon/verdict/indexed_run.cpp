#include "verdict/indexed_run.hpp"

#include <algorithm>

#include "model/scan.hpp"

namespace redcause {

Phase phase_of(const FailureKey& key) {
  switch (static_cast<Kind>(key.kind)) {
    case Kind::conflict:
    case Kind::dependency: return Phase::setup;
    case Kind::compile:
    case Kind::link: return Phase::build;
    case Kind::test:
    case Kind::crash: return Phase::tests;
    default: return Phase::none;
  }
}

FailureKey failure_key(const Failure& failure, std::string_view repo, bool stopped_early) {
  return {.identity = identity_of(failure, repo),
          .details = failure.details,
          .subject = failure.subject.empty() ? 0 : test_key(failure.subject),
          .tool = hash_of(tool_of(failure.pattern)),
          .position = failure.position.empty() ? 0 : hash_of(failure.position),
          .kind = static_cast<std::int32_t>(failure.kind),
          .stops = failure.stops || stopped_early ? 1 : 0};
}

IndexedRun::IndexedRun(RunFacts facts) : RunFacts{std::move(facts)} {
  std::ranges::stable_sort(failure_keys, {}, &FailureKey::identity);
  for (const auto& failure : failure_keys) {
    m_subjects.push_back(failure.subject);
    ++m_tools[failure.tool];
    last_phase = std::max(last_phase, phase_of(failure));
    stopped = stopped || failure.stops != 0;
  }
  std::ranges::sort(m_subjects);
}

const FailureKey* IndexedRun::find(Hash identity) const {
  const auto found = std::ranges::lower_bound(failure_keys, identity, {}, &FailureKey::identity);
  return found != failure_keys.end() && found->identity == identity ? &*found : nullptr;
}

bool IndexedRun::fails_in(Hash subject) const {
  return std::ranges::binary_search(m_subjects, subject);
}

int IndexedRun::failures_from(Hash tool) const {
  const auto found = m_tools.find(tool);
  return found == m_tools.end() ? 0 : found->second;
}

std::vector<IndexedRun> indexed(std::span<const RunFacts> runs) {
  return {runs.begin(), runs.end()};
}

}  // namespace redcause
