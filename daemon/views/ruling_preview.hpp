// What a ruling would change. It is tried out in a transaction that is then rolled back.
#pragma once

#include <map>

#include <boost/json/object.hpp>

#include "views/pull.hpp"

namespace redcause {

/// Throws InputError if the ruling rests on a generic line, or on nothing that is stored, or finds quarantine full.
void refuse_if_groundless(Database& db, const Ruling& ruling, int max_quarantined);

/// The rulings in force that this one takes the place of: they have its id or its target.
std::vector<Ruling> rulings_replaced_by(Database& db, const Ruling& ruling);

/// The failure that a ruling's `signature` names, if it is still stored.
std::optional<Failure> failure_ruled_on(Database& db, const Ruling& ruling);

/// How some runs and PRs stand.
struct Standing {
  std::map<RunKey, Label> verdicts;
  std::map<std::int64_t, bool> may_merge;  ///< Open PRs only.
};

Standing standing_of(Database& db, const std::string& repo, const GateRules& rules, const std::vector<RunKey>& runs,
                     const std::vector<std::int64_t>& pulls);

/// `db` is the store without the ruling, and `after` is how the runs and PRs that it changed stood with it.
boost::json::object preview_json(Database& db, const Ruling& ruling, const GateRules& rules, const Standing& after);

}  // namespace redcause
