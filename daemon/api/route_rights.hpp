// Which rights each route needs. `admit` is the way in.
#pragma once

#include "api/http.hpp"
#include "store/database.hpp"

namespace redcause {

bool reads(const Request& request);

/// Whether a link's key can open the request's route.
bool is_for_links(const Request& request);

/// For the holder of a link: throws Unauthorized unless the run `id` is of that link's PR.
void refuse_unlinked_run(const Request& request, Database& db);

}  // namespace redcause
