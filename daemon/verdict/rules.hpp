// The rules that may decide a failure. judge.cpp tries them in order, and docs/verdicts.md explains them.
#pragma once

#include <optional>

#include "verdict/dossier.hpp"

namespace redcause {

// rulings.cpp
std::optional<Decision> by_ruling(Dossier& dossier);
/// For the whole run.
std::optional<Decision> by_overruling(History& history, const Run& run);
/// Whether a failure says too little for a ruling to rest on.
bool is_generic(const Failure& failure);

// flake_rules.cpp
std::optional<Decision> by_retry(Dossier& dossier);
std::optional<Decision> by_infrastructure(Dossier& dossier);
std::optional<Decision> by_outage(Dossier& dossier);
std::optional<Decision> by_flake_record(Dossier& dossier);
std::optional<Decision> by_later_commits(Dossier& dossier);

// trunk_rules.cpp
std::optional<Decision> by_trunk(Dossier& dossier);
std::optional<Decision> by_other_base(Dossier& dossier);

// time_rules.cpp
std::optional<Decision> by_trunk_at_the_time(Dossier& dossier);
std::optional<Decision> by_environment(Dossier& dossier);

// drift_rule.cpp
std::optional<Decision> by_drift(Dossier& dossier);

// blame_rules.cpp
std::optional<Decision> by_nature(Dossier& dossier);
std::optional<Decision> by_reverted_landing(Dossier& dossier);
Decision blame_or_unknown(Dossier& dossier);

/// Says where trunk has the failure, and so whether to rebase or to wait.
Decision upstream_at(Dossier& dossier, Position position, Hash family, Decision decision);

}  // namespace redcause
