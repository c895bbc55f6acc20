// Asks a daemon whether trunk is known to fail alike, which saves a build at the base. It only reads.
#pragma once

#include "adapters/experiment/local_judge.hpp"
#include "service/api/client.hpp"

namespace redcause {

/// The verdict, if trunk's own runs around the base prove that the change is not the cause.
std::optional<boost::json::object> proof_from_history(Client& client, const std::string& repo, const std::string& base,
                                                      const Trial& failed, const LocalJudge& judge);

}  // namespace redcause
