#include "service/fleet/completeness.hpp"

#include <cctype>

#include <fmt/core.h>

#include "service/engine/outbox.hpp"
#include "verdict/missing_results.hpp"

namespace redcause {
namespace {

std::string why_incomplete(Database& db, const Pull& pull, Membership& membership) {
  if (!membership.takes(pull.repo)) return "this hub does not take the facts of this repository";
  for (const auto& missing : load_missing_facts(db)) {
    if (!missing.repo.empty() && missing.repo != pull.repo) continue;
    if (is_head_newer_than(missing.until, pull.change, pull.jobs, now())) continue;
    membership.hold(Membership::Awaited::accepted_gaps, pull.repo, pull.pr);
    // Leave out the repository's name: this text goes into a comment in that repository.
    return describe({.cause = missing.cause, .until = missing.until});
  }
  return {};
}

}  // namespace

FleetRole fleet_role(Database& db, const Config& config) {
  return config.fleet.role != FleetRole::none ? config.fleet.role : load_fleet_config(db).role;
}

std::string describe(const MissingFacts& missing) {
  const auto time = rfc3339(missing.until);
  switch (missing.cause) {
    case MissingFacts::Cause::missed:
      return fmt::format("the stream dropped facts that this hub never saw, up to {}", time);
    case MissingFacts::Cause::replaced:
      return fmt::format("the stream of facts was replaced or lost its end, as found at {}", time);
    case MissingFacts::Cause::dropped: break;
  }
  return fmt::format("a host dropped facts{} that it could not send, up to {}",
                     missing.repo.empty() ? "" : " of " + printable(missing.repo), time);
}

bool is_recent(const MissingFacts& missing) {
  return now() - missing.until < week;
}

void allow_for_missing_results(Database& db, FleetRole role, Membership* membership, Pull& pull) {
  if (role == FleetRole::none) return;
  auto why = role == FleetRole::host ? "this is a fleet's host, which knows only its own jobs: ask a hub"
             : membership == nullptr ? "this is a hub's store, and no daemon keeps it up to date"
                                     : membership->why_outdated();
  if (why.empty()) {
    why = why_incomplete(db, pull, *membership);
  } else if (role == FleetRole::hub && membership != nullptr) {
    membership->hold(Membership::Awaited::catching_up, pull.repo, pull.pr);
  }
  if (why.empty()) return;
  pull.missing = why + '.';
  pull.missing.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(why.front())));
  await_missing_results(pull.gate, pull.missing);
}

}  // namespace redcause
