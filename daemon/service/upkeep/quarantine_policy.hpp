// The policy `quarantine_after`. It acts as an operator would, by rulings, so verdicts still follow from facts alone.
#pragma once

#include <vector>

#include "model/event.hpp"
#include "service/engine/config.hpp"
#include "store/database.hpp"

namespace redcause {

/// The rulings that would fill each repository's free places in quarantine, with its costliest flaky tests.
std::vector<Ruling> rulings_due_by_policy(Database& db, const Config& config);

}  // namespace redcause
